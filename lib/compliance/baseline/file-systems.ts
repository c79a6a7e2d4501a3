import type { Control } from './control.ts';
import { noneOf, SET } from './pattern.ts';
import { type Subject, setting } from './setting.ts';

const FILE_SYSTEM: Subject = {
  type: 'AWS::EFS::FileSystem',
  inherited: [
    {
      paths: ['BackupPolicy.Status'],
      when: { AvailabilityZoneName: SET },
      from: 'EFS, which backs up a file system in one zone unasked',
      onTemplates: true,
    },
  ],
};

const ACCESS_POINT: Subject = { type: 'AWS::EFS::AccessPoint', defaults: { 'RootDirectory.Path': '/' } };

/** Security Hub has this twice: one runs by the clock and one on each change. CIS maps to both. */
const encrypted = (id: string): Control =>
  setting({
    id,
    title: 'File systems are encrypted at rest',
    severity: 'medium',
    explanation: 'With a key, access to the storage is not enough to read the files.',
    fix: 'Set Encrypted to true for a new file system. Copy the files of an existing one to it.',
    of: FILE_SYSTEM,
    requires: { Encrypted: true },
  });

export const fileSystemControls: Control[] = [
  encrypted('EFS.1'),
  setting({
    id: 'EFS.3',
    title: 'Access points have a root directory of their own',
    severity: 'medium',
    explanation: 'An access point at the root gives its clients the whole file system.',
    fix: 'Replace it with one whose RootDirectory has a Path below the root.',
    of: ACCESS_POINT,
    requires: { 'RootDirectory.Path': noneOf('/') },
  }),
  setting({
    id: 'EFS.4',
    title: 'Access points decide who the user is',
    severity: 'medium',
    explanation: 'Otherwise EFS believes whichever user id a client claims.',
    fix: 'Replace it with one that has a PosixUser.',
    of: ACCESS_POINT,
    requires: { PosixUser: SET },
  }),
  setting({
    id: 'EFS.7',
    title: 'File systems are backed up',
    severity: 'medium',
    explanation: 'EFS keeps no earlier versions, so a file that is deleted or overwritten is gone.',
    fix: 'Set Status to ENABLED in BackupPolicy. Backups are billed by their size.',
    of: FILE_SYSTEM,
    requires: { 'BackupPolicy.Status': 'ENABLED' },
  }),
  encrypted('EFS.8'),
];
