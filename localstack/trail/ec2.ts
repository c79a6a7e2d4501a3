import { XMLParser } from 'fast-xml-parser';
import { type Fields, type Member, type Model, membersOf, shapeOf } from '../protocol/models.ts';
import { outputOf } from '../protocol/reply.ts';
import { formOf, inputOf } from '../protocol/request.ts';
import { fieldsOf, lowerFirst, unflatten, xmlRoot } from '../protocol/text-formats.ts';
import { type Dialect, HIDDEN } from './dialect.ts';

/** The older operations, which log lists as `xSet.items`. The rest log their raw form under `<Name>Request`. */
const OLDER =
  /^(Create|Delete|Modify|Reset|Attach|Detach|Associate|Disassociate|Replace|Authorize|Revoke|Run|Start|Stop|Reboot|Terminate|Monitor|Unmonitor|Allocate|Release|Import)(Tags|Instances|(Instance|Vpc|Subnet|Image|Snapshot|NetworkInterface)(Attribute)?|SecurityGroup(Ingress|Egress)?|InternetGateway|Route(Table(Association)?)?|NetworkAcl(Entry|Association)?|DhcpOptions|Address|Volume|KeyPair)$/;

/** Request lists that are logged under another name, and the name of a plain item in them. */
const LISTS: Record<string, [list: string, item?: string]> = {
  Groups: ['groupSet', 'groupId'],
  InstanceIds: ['instancesSet', 'instanceId'],
  Resources: ['resourcesSet', 'resourceId'],
  SecurityGroupIds: ['groupSet', 'groupId'],
  SecurityGroupRuleIds: ['securityGroupRuleIds', 'securityGroupRuleId'],
  TagSpecifications: ['tagSpecificationSet'],
  Tags: ['tagSet'],
};

const xml = new XMLParser({
  ignoreDeclaration: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  numberParseOptions: { hex: false, leadingZeros: false, skipLike: /^\d{12}$/ },
});

export const ec2: Partial<Dialect> = {
  parameters: (request) => {
    if (OLDER.test(request.name)) return fieldsOf(older(inputOf(request), request.operation?.input, request.model));
    const { Action: _, Version: __, ...form } = unflatten(formOf(request.http));
    return { [`${request.name}Request`]: newer(form) };
  },
  response: (request, reply) => {
    if (!OLDER.test(request.name)) return xml.parse(reply.body);
    const root = xmlRoot(reply.body);
    const { return: _, ...output } = fieldsOf(
      older(outputOf(request, reply), request.operation?.output, request.model),
    );
    return {
      requestId: root.requestId,
      ...(root.return !== undefined && { _return: root.return === 'true' }),
      ...output,
    };
  },
  errorCode: ({ status, code }) => `${status === 500 ? 'Server' : 'Client'}.${code}`,
};

function older(value: unknown, member: Member | undefined, model: Model, itemName = 'item'): unknown {
  const shape = shapeOf(model, member);
  if (shape.sensitive) return HIDDEN;
  if (Array.isArray(value)) {
    const items = value.map((item) =>
      typeof item === 'object' ? older(item, shape.member, model) : { [itemName]: item },
    );
    return items.length > 0 ? { items } : {};
  }
  if (shape.type !== 'structure') return value;

  const fields: Fields = {};
  for (const [name, of] of membersOf(shape)) {
    const child = fieldsOf(value)[name];
    const wireName = of.locationName ?? name;
    const [list, item] = (/Request$/.test(member?.shape ?? '') && LISTS[name]) || [];
    if (member?.shape === 'TagSpecification' && name === 'Tags') {
      fields.tags = fieldsOf(older(child ?? [], of, model)).items; // The one list that is logged bare.
    } else if (child !== undefined) {
      fields[list ?? lowerFirst(wireName)] = older(child, of, model, item);
    } else if (member?.shape === 'IpPermission' && shapeOf(model, of).type === 'list') {
      fields[wireName] = {};
    }
  }
  return fields;
}

/** A list's members carry their position as `tag`, and a list of one is logged as that member alone. */
function newer(node: unknown): unknown {
  if (typeof node === 'string') return /^(true|false|-?[1-9]\d{0,8}|0)$/.test(node) ? JSON.parse(node) : node;
  const entries = Object.entries(fieldsOf(node));
  if (!entries.some(([key]) => key === '1'))
    return Object.fromEntries(entries.map(([key, child]) => [key, newer(child)]));
  const members = entries.map(([tag, child]) => ({
    tag: Number(tag),
    ...(typeof child === 'string' ? { content: child } : fieldsOf(newer(child))),
  }));
  return members.length === 1 ? members[0] : members;
}
