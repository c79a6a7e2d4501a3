import type { Lambda } from '@aws-sdk/client-lambda';
import { ONLY_COMPARED } from '../shared/only-compared.ts';
import { each, type Facet } from '../table/facet.ts';
import { GONE } from './api.ts';

// Where a function runs if not on Lambda's own fleet and runtimes. Setpoint only compares these.

/** What UpdateFunctionConfiguration sets of them. */
export const COMPUTE = ['AcceleratorConfig', 'CapacityProviderConfig', 'RuntimeConfig'];

const ON_INSTANCES = 'CapacityProviderConfig.LambdaManagedInstancesCapacityProviderConfig';

export const computeFacets: Facet<Lambda>[] = [
  {
    properties: {
      ...each(COMPUTE.join(' '), ONLY_COMPARED),
      ...each(
        `${ON_INSTANCES}.ExecutionEnvironmentMemoryGiBPerVCpu ${ON_INSTANCES}.PerExecutionEnvironmentMaxConcurrency
        RuntimeConfig.RuntimeAlias`,
        { filled: true },
      ),
    },
  },
  {
    // It belongs to the version that runs on a capacity provider, so there is none until that is published.
    properties: {
      FunctionScalingConfig: { ...ONLY_COMPARED, unreadWhenAbsent: true, movesWith: ['PublishToLatestPublished'] },
      ...each('FunctionScalingConfig.MaxExecutionEnvironments FunctionScalingConfig.MinExecutionEnvironments', {
        filled: true,
      }),
    },
    reads: ['GetFunctionScalingConfig'],
    unsetOn: GONE,
    async read(lambda, { id: FunctionName, live }) {
      if (!live.CapacityProviderConfig) return undefined;
      const found = await lambda.getFunctionScalingConfig({ FunctionName, Qualifier: '$LATEST.PUBLISHED' });
      return { FunctionScalingConfig: found.RequestedFunctionScalingConfig ?? {} };
    },
    calls: ['PutFunctionScalingConfig'],
  },
];
