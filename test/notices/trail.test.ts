import { describe, expect, it, onTestFinished } from 'vitest';
import { isTrailLogging } from '../../lib/control-plane/trail.ts';
import { awsAs, REGION } from '../support/aws.ts';
import { serve } from './support.ts';

const LOGGING = {
  HomeRegion: REGION,
  IsLogging: true,
  EventSelectors: [{ ReadWriteType: 'All', IncludeManagementEvents: true }],
};

const MANAGEMENT = { Field: 'eventCategory', Equals: ['Management'] };
const advanced = (...FieldSelectors: object[]) => ({
  EventSelectors: undefined,
  AdvancedEventSelectors: [{ FieldSelectors }],
});

/** Each trail is how it differs from one that logs. One object answers all three of CloudTrail's calls. */
async function withTrails(differences: object[]) {
  const trailList = differences.map((rest, at) => ({ ...LOGGING, TrailARN: String(at), denied: false, ...rest }));
  const server = await serve((body, response) => {
    const { Name, TrailName } = JSON.parse(body);
    const trail = trailList[Name ?? TrailName];
    if (trail?.denied) response.writeHead(400).end('{"__type":"AccessDeniedException"}');
    else response.end(JSON.stringify(trail ?? { trailList }));
  });
  onTestFinished(server.close);
  return isTrailLogging(awsAs('test', { endpoint: server.url }));
}

describe('a trail is logging', () => {
  it.each<[boolean, string, object[]]>([
    [true, 'the default one', [{}]],
    [true, 'one of every region, at home elsewhere', [{ HomeRegion: 'eu-west-1', IsMultiRegionTrail: true }]],
    [true, 'one that has stopped and one that has not', [{ IsLogging: false }, {}]],
    [true, 'one that cannot be read and one that logs', [{ denied: true }, {}]],
    [true, 'one for writes', [advanced(MANAGEMENT, { Field: 'readOnly', Equals: ['false'] })]],
    [
      true,
      'one that leaves out KMS',
      [advanced(MANAGEMENT, { Field: 'eventSource', NotEquals: ['kms.amazonaws.com'] })],
    ],
    [false, 'none', []],
    [false, 'one that has stopped', [{ IsLogging: false }]],
    [false, 'one of another region', [{ HomeRegion: 'eu-west-1' }]],
    [false, 'one for reads', [{ EventSelectors: [{ ReadWriteType: 'ReadOnly' }] }]],
    [false, 'one for reads, by advanced selectors', [advanced(MANAGEMENT, { Field: 'readOnly', Equals: ['true'] })]],
    [false, 'one for data events', [{ EventSelectors: [{ IncludeManagementEvents: false }] }]],
    [false, 'one for data events, by advanced selectors', [advanced({ Field: 'eventCategory', Equals: ['Data'] })]],
  ])('is %s with %s', async (expected, _, trails) => {
    expect(await withTrails(trails)).toBe(expected);
  });

  it('is not known when the only one that could be cannot be read', async () => {
    await expect(withTrails([{ IsLogging: false }, { denied: true }])).rejects.toThrow('GetTrailStatus failed');
  });
});
