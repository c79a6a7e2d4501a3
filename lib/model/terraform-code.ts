// What a Terraform configuration says of its resources, and a state does not record.

/** One `resource` block. It holds names alone, and never a value. */
export interface ResourceCode {
  /** The attributes and nested blocks that it sets, `dynamic` ones too. */
  sets: string[];
  /** The paths of its `ignore_changes`, such as `['tags', 'Owner']`. The empty path stands for `all`. */
  ignores: string[][];
}

/** By address without instance keys, such as `module.svc.aws_sqs_queue.q`. Of a block that is not listed, nothing is known. */
export type TerraformCode = Record<string, ResourceCode>;

/** The address of the block that an instance comes from: `module.svc["a"].aws_sqs_queue.q[0]` without its keys. */
export const blockAddressOf = (address: string): string => address.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '');
