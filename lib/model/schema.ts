/** What kind of value a property holds. `json` is a free-form document, written as text or as an object. */
export type Shape =
  | { kind: 'string'; allowed?: string[] }
  | { kind: 'number' | 'boolean' | 'json' }
  | { kind: 'list' | 'map'; of: Shape }
  | { kind: 'object'; definition: string };

export type Fields = Record<string, Shape & { required?: true }>;

/** What AWS publishes about a resource type. */
export interface Schema {
  properties: Fields;
  /** The nested objects, by name. They can refer to each other in a circle. */
  definitions: Record<string, Fields>;
  /** What `Fn::GetAtt` can ask for. Those that are not also properties are read-only. */
  attributes: string[];
  /** Dotted paths whose change needs a new resource. */
  createOnly: string[];
  /** The properties that make up its Cloud Control identifier. */
  identifier: string[];
  /** The one of those that `Ref` returns, where it is not the whole identifier. */
  ref?: string;
  /** The property that holds its tags, as a list of pairs or as a map. */
  tags?: string;
  /** Deleting it loses data. */
  stateful?: true;
}
