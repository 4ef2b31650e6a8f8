export {
  allCalls,
  hasWaitTool,
  isWait,
  mapCalls,
  pendingCalls,
  runningCalls,
  toolsOf,
  WAIT_TOOL,
} from './background/open-calls';
export { awaitingOutcome, withLateResult } from './background/interrupted';
export { BackgroundWork } from './background/work';
export { CANCELLED, cancelTurn, saveEndedCalls } from './cancel';
export { resultsFor } from './calls/respond';
export { abandonedMessages } from './history/abandoned';
export { Scheduler } from './calls/scheduler';
export type { Respondable } from './calls/respond';
export { withDefaults } from './defaults';
export { drive } from './driver';
export { withoutId } from './history/sent/current';
export { describeEffects } from './history/sent/effects';
export { withAnswers } from './history/messages';
export {
  omittedFiles,
  visibleFiles,
  withOmissionsBefore,
  withoutBlocks,
} from './history/sent/omissions';
export { fitResults, isResult, unseenFrom } from './history/media';
export { isAutomatic, NOTICE } from './history/notices';
export { leftOutOf, saidIn } from './history/replaced';
export type { Replaced, Said } from './history/replaced';
export { callsIn } from './history/replies';
export { dropOpenServerCalls } from './history/server-calls';
export { LOOP_OPTIONS } from './options';
export type { CallListeners, CallPorts, OutputPort, Ports, Reply, Request, Setup } from './ports';
export { report as reportLeftOut } from './recovery/report';
export { withCacheMarks, withoutCacheMarks } from './requests/cache-marks';
export { overflowOf } from './requests/overflow';
export { appParamsOf, withSetup } from './requests/refresh';
export { continuedState } from './state/resume';
export type { Continuation } from './state/resume';
export { rewind } from './state/rewind';
export { startState } from './state/start';
export { holderIn, readOwnState, readState, writeState } from './state/stored-state';
