// update-order.ts
import type { WorkflowInterceptorsFactory } from '@temporalio/workflow';

// Each update's id, and how many events its task recorded before accepting it.
const PLACES = [{ id: '6f1c2b7e-4d0a-4c53-9a51-0e8f3b2d7c14', place: 1 }];

export const interceptors: WorkflowInterceptorsFactory = () => ({
  internals: [
    {
      concludeActivation({ commands }, next) {
        for (const { id, place } of PLACES) {
          const own = commands.filter((one) => one.updateResponse?.protocolInstanceId === id);
          commands = commands.filter((one) => !own.includes(one));
          commands.splice(place, 0, ...own);
        }
        return next({ commands });
      },
    },
  ],
});
