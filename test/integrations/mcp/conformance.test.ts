// The official conformance suite, against tools with the names that it asks for.
import path from 'node:path';
import { Content, Ctx, Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { exec, succeed } from '../../support/processes';
import { closeAll, CURRENT, PREVIOUS, serveHttp } from './connections';
import { GIF, PDF } from './shop';

const BOTH = [CURRENT, PREVIOUS];
const SCENARIOS = {
  'tools-list': BOTH,
  'tools-call-simple-text': BOTH,
  'tools-call-image': BOTH,
  'tools-call-embedded-resource': BOTH,
  'tools-call-mixed-content': BOTH,
  'tools-call-error': BOTH,
  'tools-call-with-progress': BOTH,
  'tools-call-elicitation': [PREVIOUS],
  'json-schema-2020-12': BOTH,
  'input-required-result-missing-input-response': [CURRENT],
  'input-required-result-result-type': [CURRENT],
  'input-required-result-unsupported-methods': [CURRENT],
  'input-required-result-tampered-state': [CURRENT],
  'input-required-result-validate-input': [CURRENT],
  'server-initialize': [PREVIOUS],
  ping: [PREVIOUS],
  'dns-rebinding-protection': BOTH,
};

const OWN_FORM = "it needs a form of the tool's own, and the only form here is the approval";
const NO_SAMPLING = "a tool cannot ask for the client's model or roots";
const NOT_APPLICABLE = {
  'tools-call-audio': 'Claude takes no audio, so no tool returns it',
  'tools-call-with-logging': 'a tool has no MCP log, which the current revision deprecates',
  'tools-call-sampling': NO_SAMPLING,
  'input-required-result-basic-sampling': NO_SAMPLING,
  'input-required-result-basic-list-roots': NO_SAMPLING,
  'input-required-result-multiple-input-requests': NO_SAMPLING,
  'input-required-result-capability-check': NO_SAMPLING,
  'elicitation-sep1034-defaults': OWN_FORM,
  'elicitation-sep1330-enums': OWN_FORM,
  'input-required-result-basic-elicitation': OWN_FORM,
  'input-required-result-request-state': OWN_FORM,
  'input-required-result-multi-round': OWN_FORM,
  'input-required-result-ignore-extra-params': OWN_FORM,
  'input-required-result-non-tool-request': 'it needs a prompt, and only tools are served',
};

class Fixtures {
  @Tool('Gives text.')
  testSimpleText() {
    return 'Some text.';
  }

  @Tool('Gives an image.')
  testImageContent() {
    return Content.image(GIF);
  }

  @Tool('Gives a document.')
  testEmbeddedResource() {
    return Content.pdf(PDF);
  }

  @Tool('Gives all three.')
  testMultipleContentTypes() {
    return [Content.text('Some text.'), Content.image(GIF), Content.pdf(PDF)];
  }

  @Tool('Throws.')
  testErrorHandling() {
    throw new Error('It broke.');
  }

  @Tool('Reports progress.')
  testToolWithProgress(@Ctx() ctx: ToolContext) {
    for (const step of ['start', 'middle', 'end']) ctx.progress(step);
  }

  @Tool({ description: 'Needs approval.', needsApproval: true })
  testElicitation(@Param('message', { type: String }) message: string) {
    return message;
  }

  @Tool({ description: 'Needs approval.', needsApproval: true })
  testInputRequiredResultElicitation() {}

  @Tool({ description: 'Needs approval.', needsApproval: true })
  testInputRequiredResultTamperedState() {}
}

// Its schema has each keyword that the scenario looks for.
const handWritten = {
  name: 'json_schema_2020_12_tool',
  description: 'Has a hand-written schema.',
  input_schema: {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { address: { $anchor: 'addressDef', type: 'object' } },
    properties: { address: { $ref: '#/$defs/address' }, express: { type: 'boolean' } },
    allOf: [{ anyOf: [{ required: ['address'] }, { required: ['express'] }] }],
    if: { required: ['express'] },
    // oxlint-disable-next-line unicorn/no-thenable -- it is a JSON Schema keyword
    then: { required: ['address'] },
    else: { maxProperties: 1 },
    additionalProperties: false,
  },
  parse: (input: unknown) => input,
  run: () => 'ok',
};

const { CI, NODE24_BIN = '', MCP_CONFORMANCE = '' } = process.env;
const isInstalled = NODE24_BIN !== '' && MCP_CONFORMANCE !== '';
const node = path.join(NODE24_BIN, 'node');

if (!isInstalled) {
  const message = 'The MCP conformance suite is not installed. Run: source .ci/install-conformance';
  if (!CI) console.warn(`Skipped. ${message}`);
  (CI ? test : test.skip)('the conformance suite', () => {
    throw new Error(message);
  });
} else {
  let url: URL;
  beforeAll(async () => {
    const host = new ToolHost([new Fixtures(), handWritten]);
    url = await serveHttp(() => createMcpServer(host), { sessions: true });
  });
  afterAll(closeAll);

  test.each(
    Object.entries(SCENARIOS).flatMap(([name, revisions]) => revisions.map((one) => [name, one])),
  )('%s passes on %s', async (scenario, revision) => {
    const options = ['--url', url.href, '--scenario', scenario, '--spec-version', revision];
    const { code, stdout, stderr } = await exec(node, [MCP_CONFORMANCE, 'server', ...options]);
    expect(stdout + stderr).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    expect(code).toBe(0);
  });

  test('each tool scenario of the suite is either run, or has a reason why not', async () => {
    const listing = await succeed(node, [MCP_CONFORMANCE, 'list', '--server']);
    const isAboutTools = (name: string) =>
      /^(tools|json-schema|elicitation|input-required)-/.test(name);
    const offered = [...listing.matchAll(/^ +- (\S+)/gm)].map((match) => match[1]!);
    const accounted = [...Object.keys(SCENARIOS), ...Object.keys(NOT_APPLICABLE)];
    expect(accounted.filter(isAboutTools).sort()).toEqual(offered.filter(isAboutTools).sort());
  });

  for (const [scenario, reason] of Object.entries(NOT_APPLICABLE)) {
    test.skip(`${scenario} does not apply: ${reason}`, () => {});
  }
}
