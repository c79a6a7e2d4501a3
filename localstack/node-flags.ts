/**
 * For a process that lives for seconds. Node 20 optimizes a function so early that the optimizing costs more than it
 * saves. Later releases wait longer by themselves, and refuse this flag.
 */
export const NODE_FLAGS: string[] = process.versions.node.startsWith('20.') ? ['--interrupt-budget=500000'] : [];
