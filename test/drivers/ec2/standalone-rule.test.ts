import { describe, expect, it } from 'vitest';
import { securityGroup } from '../../../lib/drivers/ec2/security-group.ts';
import {
  securityGroupEgress as egress,
  securityGroupIngress as ingress,
} from '../../../lib/drivers/ec2/standalone-rule.ts';
import { uniqueName } from '../../support/aws.ts';
import { type HandChange, providerContract } from '../contract.ts';
import { claimsOf } from '../lifecycle.ts';
import { ALLOW_ALL, aGroup, aGroupWith, aWorld, editRule, rulesOfGroup, tcp } from './support.ts';

const reworded: HandChange = {
  differs: 'Description',
  change: (hand, _id, { GroupId }) => editRule(hand, GroupId as string, 443, { Description: 'temporary' }),
};
const desired = async (hand) => ({ GroupId: await aGroup(hand), ...tcp(443), Description: 'https' });
const STAYS = 'no call moves a rule to another group';
const byPeer = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, 'a rule is known by its peer, so with another one it is missing']));

providerContract(ingress, {
  examples: [{ desired, changes: [reworded] }],
  unchangeable: { GroupId: STAYS, GroupName: STAYS },
  unwatched: byPeer('SourceSecurityGroupId', 'SourceSecurityGroupName', 'SourceSecurityGroupOwnerId'),
});

providerContract(egress, {
  examples: [{ desired, changes: [reworded] }],
  unchangeable: { GroupId: STAYS },
  unwatched: byPeer('DestinationSecurityGroupId'),
});

it.each([
  ['SourceSecurityGroupId', ingress],
  ['DestinationSecurityGroupId', egress],
])('misses a rule whose %s is changed by hand', async (peer, provider) => {
  const { hand, deploy, read } = await aWorld();
  const [GroupId, ours, theirs] = [await aGroup(hand), await aGroup(hand), await aGroup(hand)];
  const subject = await deploy(provider, { GroupId, IpProtocol: 'tcp', FromPort: 443, ToPort: 443, [peer]: ours });
  expect(await read(provider, subject)).toMatchObject({ [peer]: ours });
  await editRule(hand, GroupId, 443, { ReferencedGroupId: theirs });
  expect(await read(provider, subject)).toBeUndefined();
});

describe('a standalone rule', () => {
  it('is missing once revoked, and the same rule once added again', async () => {
    const { aws, ec2, hand, deploy, diff } = await aWorld();
    const GroupId = await aGroup(hand);
    const rule = await deploy(ingress, { GroupId, ...tcp(443) });
    await ec2.revokeSecurityGroupIngress({ GroupId, ...tcp(443) });
    expect(await ingress.read(aws, rule)).toBeUndefined();
    await ec2.authorizeSecurityGroupIngress({ GroupId, ...tcp(443), IpProtocol: '6' });
    expect(await diff(ingress, rule)).toEqual({ action: 'none', changes: [] });
  });

  it('is absent with its group', async () => {
    const { aws, ec2, hand, deploy } = await aWorld();
    const GroupId = await aGroup(hand);
    const rule = await deploy(ingress, { GroupId, ...tcp(443) });
    await ec2.deleteSecurityGroup({ GroupId });
    expect(await ingress.read(aws, rule)).toBeUndefined();
  });

  it("is read under another tool's id, and gives EC2's id to Ref", async () => {
    const { hand, deploy, read } = await aWorld();
    const GroupId = await aGroup(hand);
    const { desired } = await deploy(ingress, { GroupId, ...tcp(443) });
    const id = (await rulesOfGroup(hand, GroupId)).find(({ IsEgress }) => !IsEgress)?.SecurityGroupRuleId as string;
    expect(ingress.ref?.('any', await read(ingress, { id, desired }))).toBe(id);
  });

  it('is replaced for a new port, and not for a new spelling', async () => {
    const { hand, deploy, diff } = await aWorld();
    const [GroupName, SourceSecurityGroupName] = [uniqueName('db'), uniqueName('web')];
    const [GroupId, SourceSecurityGroupId] = [
      await aGroup(hand, GroupName),
      await aGroup(hand, SourceSecurityGroupName),
    ];
    const ports = { IpProtocol: 'tcp', FromPort: 5432, ToPort: 5432 };
    const { id, desired: previous } = await deploy(ingress, { GroupName, SourceSecurityGroupName, ...ports });
    const byId = { GroupId, SourceSecurityGroupId, ...ports, IpProtocol: '6' };
    expect((await diff(ingress, { id, previous, desired: byId })).action).toBe('none');
    expect((await diff(ingress, { id, previous: byId, desired: previous })).action).toBe('none');
    expect((await diff(ingress, { id, previous, desired: { ...byId, ToPort: 5433 } })).action).toBe('replace');
    expect(
      (await diff(ingress, { id, previous, desired: { ...previous, SourceSecurityGroupName: GroupName } })).action,
    ).toBe('replace');
  });

  it("survives its group's heal, though it gives names and its description has changed", async () => {
    const { ec2, hand, deploy, heal } = await aWorld();
    const group = await deploy(securityGroup, aGroupWith());
    const { GroupName } = group.desired;
    const rule = await deploy(ingress, {
      GroupName,
      SourceSecurityGroupName: GroupName,
      IpProtocol: 'tcp',
      FromPort: 443,
      ToPort: 443,
    });
    await editRule(hand, group.id, 443, { Description: 'temporary' });
    await ec2.authorizeSecurityGroupIngress({ GroupId: group.id, ...tcp(22) });

    expect(ingress.links?.(rule)).toMatchObject([{ type: securityGroup.type, id: group.id }]);
    const live = await heal(securityGroup, group, claimsOf(ingress, rule));
    expect(live.SecurityGroupIngress).toMatchObject([{ FromPort: 443, SourceSecurityGroupId: group.id }]);
  });

  it('says which name it cannot find', async () => {
    const { aws } = await aWorld();
    await expect(ingress.create?.(aws, { GroupName: 'no-such', ...tcp(22) }, 'token')).rejects.toThrow(
      'no security group "no-such"',
    );
  });

  it.each([
    [ingress, 'SourcePrefixListId', false],
    [egress, 'DestinationPrefixListId', true],
  ])('can have a prefix list for a peer (stubbed)', async (provider, property, isEgress) => {
    const listed: object[] = [];
    const authorize = (form) => {
      const prefixListId = form['IpPermissions.1.PrefixListIds.1.PrefixListId'];
      listed.push({
        securityGroupRuleId: 'sgr-1',
        groupId: form.GroupId,
        isEgress,
        ipProtocol: '-1',
        fromPort: -1,
        toPort: -1,
        prefixListId,
      });
      return { return: true };
    };
    const { deploy, read } = await aWorld({
      AuthorizeSecurityGroupIngress: authorize,
      AuthorizeSecurityGroupEgress: authorize,
      DescribeSecurityGroupRules: () => ({ securityGroupRuleSet: { item: listed } }),
    });
    const desired = { GroupId: 'sg-1', IpProtocol: '-1', [property]: 'pl-1' };
    expect(await read(provider, await deploy(provider, desired))).toEqual({ ...desired, Id: 'sgr-1' });
  });
});

describe('a standalone egress rule', () => {
  const egressOf = async (hand, id: string) => (await rulesOfGroup(hand, id)).filter(({ IsEgress }) => IsEgress);

  it('displaces the default rule, which a heal of the group does not put back', async () => {
    const { hand, deploy, heal } = await aWorld();
    const group = await deploy(securityGroup, aGroupWith());
    const rule = await deploy(egress, { GroupId: group.id, ...tcp(443) });
    await heal(securityGroup, group, claimsOf(egress, rule));
    expect(await egressOf(hand, group.id)).toMatchObject([{ FromPort: 443 }]);
  });

  it('keeps the allow-all rule that CDK declares in the group', async () => {
    const { hand, deploy } = await aWorld();
    const SecurityGroupEgress = [{ ...ALLOW_ALL, Description: 'Allow all outbound traffic by default' }];
    const group = await deploy(securityGroup, aGroupWith({ SecurityGroupEgress }));
    await deploy(egress, { GroupId: group.id, ...tcp(443) });
    expect(await egressOf(hand, group.id)).toMatchObject([{ IpProtocol: '-1' }, { FromPort: 443 }]);
  });

  it('takes over the default rule if it says the same', async () => {
    const { aws, hand, deploy } = await aWorld();
    const desired = { GroupId: await aGroup(hand), ...ALLOW_ALL, Description: 'everything' };
    expect(await egress.find(aws, desired)).toBeUndefined();
    await deploy(egress, desired);
    expect(await egressOf(hand, desired.GroupId)).toMatchObject([{ IpProtocol: '-1', Description: 'everything' }]);
  });
});
