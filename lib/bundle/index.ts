export { type Bundle, openBundle, packBundle, readBundle } from './bundle.ts';
export { defineStack, graphOf, reviewBundle, validateBundle } from './define.ts';
export { MAX_BUNDLE_BYTES } from './limits.ts';
export { awsLookups, cloudFormationExport, type Lookups } from './lookups.ts';
export { BundleError, type Problem } from './problems.ts';
export { targetOf } from './target.ts';
