import { sleep } from '../../support/conversation';
import { Child } from '../support/children';

/** A time in which a process, or with no name the database, could not work. */
export interface Fault {
  name?: string;
  from: number;
  to: number;
}

/** One process of the app. */
class Server {
  readonly child: Child;
  private readonly waiting = new Map<number, (error?: string) => void>();
  private tickets = 0;

  constructor(
    readonly name: string,
    settings: object,
  ) {
    this.child = Child.program('chat-server', { name, ...settings });
    this.child.process
      .on('message', ({ ticket, error }: any) => this.waiting.get(ticket)?.(error))
      .on('exit', (_, signal) => {
        for (const end of this.waiting.values())
          end(signal === 'SIGKILL' ? 'KILLED' : `It crashed: ${this.child.output}`);
      });
  }

  call(method: string, args: unknown[]) {
    const ticket = this.tickets++;
    return new Promise<string | undefined>((resolve) => {
      this.waiting.set(ticket, resolve);
      this.child.process.send({ ticket, method, args }, (error) => error && resolve('KILLED'));
    });
  }
}

/** The app's processes, behind a load balancer, and what a test does to them. */
export class Cluster {
  readonly faults: Fault[] = [];
  /** How many calls ended each way. */
  readonly endings: Record<string, number> = {};
  private readonly started: Server[] = [];
  private readonly serving: Server[] = [];
  private readonly spares: Server[] = [];

  constructor(private readonly settings: object) {}

  /** Starts some processes that serve, and as many that stand by, so that a kill need not wait for a start. */
  async start(count: number) {
    const servers = await Promise.all(Array.from({ length: 2 * count }, () => this.launch()));
    this.serving.push(...servers.slice(0, count));
    this.spares.push(...servers.slice(count));
  }

  /** Calls a method of `Conversations` in the process that `choice`, from 0 to 1, picks. True if it resolved. */
  async call(choice: number, method: string, ...args: unknown[]) {
    const server = this.serving[Math.floor(choice * this.serving.length)]!;
    const ending = (await server.call(method, args)) ?? method;
    this.endings[ending] = (this.endings[ending] ?? 0) + 1;
    return ending === method;
  }

  async kill(choice: number) {
    const { name, child } = this.takeOut(choice);
    this.faults.push({ name, from: Date.now(), to: Infinity });
    await child.stop();
    this.serving.push(this.spares.pop() ?? (await this.launch()));
  }

  async pause(choice: number, ms: number) {
    const server = this.takeOut(choice);
    const from = Date.now();
    server.child.process.kill('SIGSTOP');
    await sleep(ms);
    server.child.process.kill('SIGCONT');
    this.faults.push({ name: server.name, from, to: Date.now() });
    this.serving.push(server);
  }

  /** Whether every process has ended its work and its `close`. */
  async close() {
    const errors = await Promise.all(this.serving.map((server) => server.call('close', [])));
    return errors.every((error) => !error);
  }

  async stop() {
    await Promise.all(this.started.map(({ child }) => child.stop()));
  }

  private async launch() {
    const server = new Server(`server-${this.started.length}`, this.settings);
    this.started.push(server);
    await server.child.message();
    server.child.process.on('message', ({ stall }: any) => stall && this.faults.push(stall));
    return server;
  }

  private takeOut(choice: number) {
    return this.serving.splice(Math.floor(choice * this.serving.length), 1)[0]!;
  }
}
