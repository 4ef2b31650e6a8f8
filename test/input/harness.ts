import { Ajv2020 } from 'ajv/dist/2020';
import addFormats from 'ajv-formats';
import { Tool, ToolDefinitionError, ToolHost, type HostOptions } from 'toolhost';
import { checkRequest, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { messagesOf } from '../../src/core';
import { runtimeOf } from '../../src/internal';
import { ask } from '../support/conversation';
import { deepFreeze } from '../support/deep-freeze';

/** A host with one tool, named `probe`, and what its method was given. */
export class Probe {
  readonly received: any[] = [];
  readonly warnings: string[] = [];
  readonly host: ToolHost;

  constructor(source: (record: (input: unknown) => void) => object, options?: HostOptions) {
    const emitWarning = jest.spyOn(process, 'emitWarning').mockImplementation((warning) => {
      this.warnings.push(String(warning));
    });
    try {
      this.host = new ToolHost([source((input) => void this.received.push(input))], options);
    } finally {
      emitWarning.mockRestore();
    }
  }

  /** What `toolhost check` lists as possible improvements. */
  get hints() {
    return messagesOf(runtimeOf(this.host).findings, 'hint');
  }

  get schema(): any {
    return this.host.tools()[0]!.input_schema;
  }

  /** Why the API would refuse this tool. */
  get faults() {
    return checkRequest({ ...ask(), tools: this.host.tools() });
  }

  /** Sends a deep-frozen input, and checks that the method ran exactly if there was no error. */
  async send(input: unknown) {
    const before = this.received.length;
    const { is_error, content } = await this.host.dispatch({
      ...toolUse('probe'),
      input: deepFreeze(input),
    });
    expect(this.received.length - before).toBe(is_error ? 0 : 1);
    return { ok: !is_error, text: content as string, value: this.received[before] };
  }

  /** What the method gets for an input that must pass. */
  async value(input: unknown) {
    const { ok, text, value } = await this.send(input);
    if (!ok) throw new Error(`Expected the input to pass, but got: ${text}`);
    return value;
  }

  /** The lines of the refusal; none if the input passes. */
  async problems(input: unknown) {
    const { ok, text } = await this.send(input);
    if (ok) return [];
    const [title, ...lines] = text.split('\n');
    expect(title).toBe('Error: Invalid input');
    return lines;
  }

  /** The call as a run with a scripted Claude reports it. */
  async call(input: unknown) {
    const claude = fakeClaude([reply({ ...toolUse('probe'), input }), reply('Done.')]);
    return (await this.host.run(claude.client, ask())).calls[0]!;
  }
}

/** A tool whose `input` is a DTO class or a Standard Schema. */
export function probe(input: any, toolOptions: object = {}, hostOptions?: HostOptions) {
  return new Probe((record) => {
    class Tools {
      @Tool({ description: 'Records its input.', input, ...toolOptions })
      probe(value: any) {
        record(value);
      }
    }
    return new Tools();
  }, hostOptions);
}

/** A DTO class with these decorators on its fields, and no reflected types. */
export function dto(fields: Record<string, Function[]>, name = 'Dto') {
  const target = Object.defineProperty(class {}, 'name', { value: name });
  for (const [key, decorators] of Object.entries(fields)) {
    for (const decorate of decorators) decorate(target.prototype, key);
  }
  return target;
}

/** The problems that building a host for this input reports. */
export function definitionProblems(input: unknown, toolOptions?: object) {
  try {
    probe(input, toolOptions);
    return [];
  } catch (error) {
    if (error instanceof ToolDefinitionError) return error.problems;
    throw error;
  }
}

const ajv = addFormats(new Ajv2020({ allowUnionTypes: true, strictTypes: false }));

/** Ajv's own verdict on inputs. It throws for a schema with an unknown keyword or a loose `$ref`. */
export function ajvCheck(schema: object) {
  const validate = ajv.compile(schema);
  ajv.removeSchema(schema);
  return (input: unknown) => validate(input);
}
