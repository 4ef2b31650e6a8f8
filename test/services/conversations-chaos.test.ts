import { Conversations, ToolHost } from 'toolhost';
import { postgresLedger, postgresStore } from 'toolhost/postgres';
import { fakeClaude } from 'toolhost/testing';
import { blocksIn, saidIn } from '../conversations/stores/desk';
import { sleep } from '../support/conversation';
import { Cluster } from './chaos/cluster';
import { judgeUnknowns, logLeases, type Start } from './chaos/lease-log';
import { ownersViolations, usageViolations, type Bill, type Note } from './chaos/owner-checks';
import { LABEL, Log, OwnedChat, OwnersClaude } from './chaos/owners';
import { obey, seeded, Traffic } from './chaos/traffic';
import { until } from './support/children';
import { useEffects } from './support/effects';
import { useLoopbackClaude } from './support/loopback-claude';
import { usePostgres } from './support/postgres';

// The seed fixes each user's choices and the faults. Timing is the machine's, so no two runs are alike.
const SEED = Number(process.env.CHAOS_SEED ?? 1);
const ROUNDS = Number(process.env.CHAOS_ROUNDS ?? 2);
const LEASE_MS = 3000;
const USERS = 24;
const IDS = Array.from({ length: 100 }, (_, index) => `chat-${index}`);
const OWNERS = ['ann', 'bob', 'cy', 'di', 'ed', 'flo', 'gus', 'hal'];
const OWNERS_CALLS = ['send', 'decide', 'stop', 'regenerate', 'purge'].map(
  (name) => `owned.${name}`,
);
// An edit or a stop may end a call or a message between an owner's look at the chat and their click.
const OWNERS_MAY_GET = ['owned.complete', 'LEDGER_DOWN', 'NO_SUCH_CALL', 'NOT_FOUND'];
const EXPECTED_ERRORS = ['KILLED', 'STORE_DOWN', 'LEASE_LOST', 'ALREADY_DECIDED'];

jest.setTimeout(300_000 + ROUNDS * 60_000);
const postgres = usePostgres();
const effects = useEffects();
const notesFile = useEffects();
// It fails the test if any request does not pass checkRequest.
const claude = useLoopbackClaude();
let cluster: Cluster;
afterEach(() => cluster?.stop());

async function breakThings(random: () => number) {
  const kill = () => cluster.kill(random());
  const pause = () => cluster.pause(random(), LEASE_MS * (1.2 + random()));
  const restart = async (round: number) => {
    const from = Date.now();
    // By turns a crash that outlasts every lease, and a clean stop that is over at once.
    await postgres.stop(round % 2 === 0 ? 'SIGQUIT' : 'SIGINT');
    await sleep(round % 2 === 0 ? LEASE_MS : 0);
    await postgres.start();
    cluster.faults.push({ from, to: Date.now() });
  };
  for (let round = 0; round < ROUNDS; round++) {
    for (const fault of [kill, pause, kill, restart, pause]) {
      await sleep(1500 + random() * 2000);
      await fault(round);
    }
  }
}

/** Decides and completes all that is open, and goes on talking until no call is. */
function windUp(id: string, traffic: Traffic, reader: Conversations, random: () => number) {
  return until(async () => {
    await traffic.send(id, 'hello', random);
    const { pending, running } = (await reader.get(id))!;
    for (const call of pending) await traffic.decide(id, call.id, random);
    const shipments = running.filter(({ name }) => name === 'ship');
    if (pending.length === 0)
      for (const call of shipments) await traffic.complete(id, call.id, random);
    if (running.length > 0) await sleep(1000);
    return pending.length + running.length === 0;
  });
}

/** A reply as the shortest stream. A host with `onUsage` streams every request. */
function streamed(message: object) {
  const events = [{ type: 'message_start', message }, { type: 'message_stop' }];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return new Response(body.join(''), { headers: { 'content-type': 'text/event-stream' } });
}

const repeatsIn = (values: string[]) => values.filter((one, at) => values.indexOf(one) !== at);

test(`four processes keep 100 conversations whole through kills, pauses and restarts (seed ${SEED})`, async () => {
  const { url, pool } = await postgres.database();
  const store = postgresStore(pool);
  await store.setup();
  await logLeases(pool);
  await postgresLedger(pool).setup();
  const ownersClaude = new OwnersClaude();
  const bills: Bill[] = [];
  claude.play(async (request) => {
    const { messages, metadata } = request;
    const [id, number] = [metadata.user_id as string, bills.length + 1];
    bills.push({ id, name: id.split('#')[0]!, number, at: Date.now(), messages });
    const message = LABEL.test(JSON.stringify(messages))
      ? ownersClaude.answer(request)
      : await obey(request);
    // Its place among the bills, which tells it from every other.
    return streamed({ ...message, usage: { ...message.usage, output_tokens: number } });
  });
  const files = { effects: effects.file, notes: notesFile.file };
  cluster = new Cluster({ url, claudeUrl: claude.url, ...files, leaseMs: LEASE_MS });
  await cluster.start(4);
  const params = { model: 'claude-sonnet-5-6', max_tokens: 1 };
  const reader = new Conversations(new ToolHost([]), fakeClaude([]).client, { params, store });
  const hasBegun = (id: string) => effects.read().some((line) => line.includes(id));
  const traffic = new Traffic(cluster, reader, LEASE_MS, hasBegun);

  const storm = { isOver: false };
  const begun = performance.now();
  const users = Array.from({ length: USERS }, async (_, user) => {
    const random = seeded(SEED * 1000 + user + 1);
    while (!storm.isOver) {
      await traffic.act(IDS[Math.floor(random() * IDS.length)]!, random);
      await sleep(random() * 100);
    }
    for (const id of IDS.filter((__, at) => at % USERS === user))
      await windUp(id, traffic, reader, random);
  });
  const log = new Log();
  const ownersHost = new ToolHost<string>([], { principal: (user) => user });
  const ownersReader = new Conversations(ownersHost, fakeClaude([]).client, { params, store });
  const owners = OWNERS.map(async (name, at) => {
    const random = seeded(SEED * 1000 + USERS + at + 1);
    for (let count = 0; !storm.isOver; count++) {
      const chat = new OwnedChat(`${name}-${count}`, cluster, ownersReader, random, log);
      const isPurged = (at + count) % 2 === 0;
      for (let acts = isPurged ? 4 : 14; acts > 0 && !storm.isOver; acts--) await chat.act();
      await (isPurged ? chat.purge() : chat.windUp());
    }
  });
  const faults = breakThings(seeded(SEED)).finally(() => (storm.isOver = true));
  await Promise.all([faults, ...users, ...owners]);
  expect(await cluster.close()).toBe(true);

  const transcripts = await Promise.all(IDS.map(async (id) => (await reader.get(id))!.messages));
  const said = transcripts.flatMap(saidIn);
  const blocks = transcripts.flatMap(blocksIn);
  const resultsOf = (id: string): string[] =>
    blocks.filter((one) => one.tool_use_id === id && !one.status).map(({ content }) => content);
  const calls = blocks.filter(({ type }) => type === 'tool_use');
  const allStarts: Start[] = effects.read().map((line) => JSON.parse(line));
  const starts = allStarts.filter(({ order }) => !LABEL.test(order));
  const notes: Note[] = notesFile.read().map((line) => JSON.parse(line));
  const hasRun = (id: string) => starts.some((start) => start.id === id);
  const endedAs = (id: string, content: string) =>
    resultsOf(id).some((result) => result === content || result.includes('outcome unknown'));
  const acknowledged = traffic.sent.filter(({ acknowledgedAt }) => acknowledgedAt);
  const unknowns = await judgeUnknowns(pool, starts, cluster.faults, LEASE_MS);
  const { rows: summaries } = await pool.query(
    'SELECT FROM toolhost_records WHERE is_snapshot AND position > 0',
  );
  const counts = {
    ...cluster.endings,
    messages: acknowledged.length,
    requests: claude.requests.length,
    calls: allStarts.length,
    rewindsWatched: log.rewinds,
    approvalsPurged: allStarts.filter(
      ({ tool, order }) => tool === 'refund' && log.purged.includes(order.split('/')[0]!),
    ).length,
    abortedRequests: notes.filter(({ aborted }) => aborted).length,
    unknown: unknowns.length,
    summaries: summaries.length,
    seconds: Math.round((performance.now() - begun) / 1000),
  };
  process.stdout.write(`${JSON.stringify(counts)}\n`);

  const violations = {
    lostMessages: acknowledged.filter(
      ({ id, text }) => !saidIn(transcripts[IDS.indexOf(id)]!).includes(text),
    ),
    repeatedMessages: repeatsIn(said),
    messagesOutOfOrder: acknowledged.filter((first) =>
      acknowledged.some(
        (later) =>
          later.id === first.id &&
          later.sentAt > first.acknowledgedAt! &&
          said.indexOf(later.text) < said.indexOf(first.text),
      ),
    ),
    callsThatRanTwice: repeatsIn(allStarts.map(({ order }) => order)),
    callsWithoutOneResult: calls.filter(({ id }) => resultsOf(id).length !== 1),
    lostResults: starts.filter(
      ({ id, tool, order }) => !endedAs(id, tool === 'ship' ? `${id} arrived` : `${order} done`),
    ),
    liveCallsReportedUnknown: unknowns.filter(({ isJustified }) => !isJustified),
    ranWithoutApproval: starts.filter(
      ({ id, tool }) => ['refund', 'erase'].includes(tool) && !traffic.approvalsTried.has(id),
    ),
    decisionsNotFollowed: traffic.verdicts.filter(([id, approved]) =>
      approved ? !hasRun(id) && !endedAs(id, '') : hasRun(id),
    ),
    stillPending: await reader.pending(),
    unexpectedErrors: Object.keys(cluster.endings).filter(
      (ending) =>
        ![
          'send',
          'decide',
          'complete',
          ...EXPECTED_ERRORS,
          ...OWNERS_CALLS,
          ...OWNERS_MAY_GET,
        ].includes(ending),
    ),
    ...(await ownersViolations(
      { log, claude: ownersClaude, pool },
      { starts: allStarts, bills, notes, faults: cluster.faults },
    )),
    ...usageViolations(bills, notes, cluster.faults),
  };
  expect(Object.entries(violations).filter(([, found]) => found.length > 0)).toEqual([]);

  // A run in which nothing went wrong would have shown nothing.
  const mustHappen = [
    'send',
    'decide',
    'complete',
    'unknown',
    'summaries',
    'rewindsWatched',
    'approvalsPurged',
    ...OWNERS_CALLS,
    ...EXPECTED_ERRORS,
  ];
  expect(mustHappen.filter((name) => !(counts as Record<string, number>)[name])).toEqual([]);
});
