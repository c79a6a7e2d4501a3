import { asText, isOn, objectOf } from '../../model/values.ts';
import { type Control, control, fail, PASS } from './control.ts';

const REPOSITORY = ['AWS::ECR::Repository'];

export const repositoryControls: Control[] = [
  control({
    id: 'ECR.1',
    title: 'Images are scanned',
    severity: 'high',
    explanation: 'An image that nobody scans takes its known vulnerabilities into production unnoticed.',
    fix: "Cover the repository with one of the registry's scanning rules. Under basic scanning, ScanOnPush will do.",
    types: REPOSITORY,
    reads: ['ImageScanningConfiguration'],
    liveOnly: true,
    check({ properties, facts }) {
      if (['SCAN_ON_PUSH', 'CONTINUOUS_SCAN'].includes(asText(facts.ScanFrequency))) return PASS;
      // Under enhanced scanning, a repository's own setting has no effect.
      if (facts.RegistryScanType === 'ENHANCED') return fail("no rule of the registry's enhanced scanning covers it");
      return isOn(objectOf(properties.ImageScanningConfiguration).ScanOnPush)
        ? PASS
        : fail('its images are not scanned when pushed', { ImageScanningConfiguration: { ScanOnPush: true } });
    },
  }),
  control({
    id: 'ECR.2',
    title: 'Image tags cannot be moved',
    severity: 'medium',
    explanation: 'If a tag can be pushed again, what runs under it need not be what was reviewed.',
    fix: 'Set ImageTagMutability to IMMUTABLE, once no build pushes the same tag twice.',
    types: REPOSITORY,
    reads: ['ImageTagMutability', 'ImageTagMutabilityExclusionFilters'],
    check({ properties: { ImageTagMutability, ImageTagMutabilityExclusionFilters } }) {
      if (ImageTagMutability === 'IMMUTABLE') return PASS;
      const edit = { ImageTagMutability: 'IMMUTABLE' };
      return ImageTagMutabilityExclusionFilters
        ? fail('some of its tags can be overwritten', { ...edit, ImageTagMutabilityExclusionFilters: null })
        : fail('its tags can be overwritten', edit);
    },
  }),
  control({
    id: 'ECR.3',
    title: 'Repositories have a lifecycle policy',
    severity: 'medium',
    explanation: 'Without one, old images stay for good, and can still be deployed with all their flaws.',
    fix: 'Add a LifecyclePolicy. It deletes images, so preview it first.',
    types: REPOSITORY,
    reads: ['LifecyclePolicy'],
    check: ({ properties }) =>
      objectOf(properties.LifecyclePolicy).LifecyclePolicyText ? PASS : fail('it has no lifecycle policy'),
  }),
];
