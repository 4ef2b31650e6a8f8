import { Param, Tool, ToolHost } from 'toolhost';
import type { Ledger, ToolContext } from 'toolhost';
import type { Features, Step } from './plan';
import type { Process } from './process';

class Input {
  @Param() n!: number;
  @Param() amount!: number;
}

class InputWithCurrency extends Input {
  @Param({ default: 'EUR' }) currency!: string;
}

/** The app's tools as one deploy has them. */
function toolsOf(deploy: Step['deploy'], isAsync: boolean) {
  const payment = (needsApproval: unknown) => ({
    needsApproval: deploy === 'unguarded' ? undefined : needsApproval,
    input: deploy === 'new field' ? InputWithCurrency : Input,
  });
  const options = {
    work: {},
    look: { readOnly: true },
    alone: { sequential: true },
    hang: { timeoutMs: 1 },
    finish: { endsRun: true },
    pay_alone: { ...payment(true), sequential: true },
    pay_again: { ...payment(true), idempotent: true },
    ...(deploy !== 'tools gone' && { pay: payment(async () => true) }),
    ...(isAsync && { pay_slow: { ...payment(true), background: true } }),
    ...(isAsync && deploy !== 'tools gone' && { slow: { background: true } }),
  };
  return Object.entries(options).map(([name, own]) => {
    const isEnabled = ({ facts }: Process) => facts.tools.has(name);
    const usual = { name, description: 'A tool.', input: Input, timeoutMs: 100, isEnabled };
    class OneTool {
      @Tool({ ...usual, ...(own as object) })
      method(input: Input, ctx: ToolContext<Process>) {
        return ctx.context.method(input, ctx);
      }
    }
    return new OneTool();
  });
}

/** Whether a deploy has removed a tool. */
export function isGone(deploy: Step['deploy'], name: string) {
  return deploy === 'tools gone' && name === 'pay';
}

/** Whether a deploy still has the tool of a call, with the input that the approver saw. */
export function canRun(deploy: Step['deploy'], name: string, shown: object) {
  return !isGone(deploy, name) && 'currency' in shown === (deploy === 'new field');
}

/** A server. Its hosts outlive each scenario, and serve all users at once. */
export class Machine {
  /** The ledger that the scenario's machines share, and by conversation the process that uses it here. */
  ledger!: Ledger;
  readonly processes = new Map<string, Process>();
  private readonly hosts = new Map<string, ToolHost<Process>>();
  private readonly routedLedger: Ledger = {
    claim: (row, ...rest) => this.ledgerFor(row).claim(row, ...rest),
    finish: (row, result) => this.ledgerFor(row).finish(row, result),
  };

  host(deploy: Step['deploy'], { concurrency, isAsync, hasLedger, keeps }: Features) {
    const key = `${deploy} ${concurrency} ${isAsync} ${hasLedger} ${keeps}`;
    const host =
      this.hosts.get(key) ??
      new ToolHost<Process>(toolsOf(deploy, isAsync), {
        concurrency,
        maxResultChars: keeps ? 900 : undefined,
        asyncTools: isAsync,
        principal: ({ facts }) => facts.user,
        ledger: hasLedger ? this.routedLedger : undefined,
        onCall: (call) => this.processes.get(call.conversationId!)?.audit(call),
      });
    this.hosts.set(key, host);
    return host;
  }

  private ledgerFor(key: string): Ledger {
    return this.processes.get(key.slice(0, key.indexOf(':'))) ?? this.ledger;
  }
}

export const MAIN = new Machine();
/** Where a decision that was delivered twice arrives the second time. */
export const SECOND = new Machine();
