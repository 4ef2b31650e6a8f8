import Form from '@rjsf/core';
import type { FormProps } from '@rjsf/core';
import type { RJSFSchema } from '@rjsf/utils';
import { Component, useMemo, useState } from 'react';
import type { ReactNode } from 'react';
import { fields, templates, widgets } from './form-parts';
import { formSchema, needsJson } from './form-schema';
import { validator } from './validator';

const SETTINGS = {
  validator,
  fields,
  templates,
  widgets,
  tagName: 'div',
  idPrefix: 'input',
  // With `_`, the fields `a_b` and `a.b` would share an id, and so a label.
  idSeparator: '.',
  uiSchema: {
    'ui:submitButtonOptions': { norender: true },
    'ui:globalOptions': { enableOptionalDataFieldForType: ['object', 'array'], orderable: false },
  },
  // Only what was typed is sent, so that the host fills in the defaults, as it does for Claude.
  experimental_defaultFormStateBehavior: {
    emptyObjectFields: 'skipDefaults',
    arrayMinItems: { populate: 'never' },
  },
} satisfies Partial<FormProps>;

interface Props {
  schema: RJSFSchema | undefined;
  /** The input as JSON. The form reads it once, and writes it at each change. */
  text: string;
  onChange: (text: string) => void;
}

/** A form for a tool's input. */
export function SchemaForm({ schema, text, onChange }: Props): ReactNode {
  const [initial] = useState(() => objectIn(text));
  if (!initial) return <UseJson because="The JSON is not a valid object" />;
  if (!schema) return <UseJson because="This tool has no schema" />;
  const isEmpty = JSON.stringify(schema.properties) === '{}' && !schema.additionalProperties;
  if (!isEmpty && needsJson(schema)) return <UseJson because="The schema names no fields" />;
  return (
    <Fallback>
      {isEmpty && <p className="muted">This tool takes no input.</p>}
      <Fields schema={schema} initial={initial} onChange={onChange} />
    </Fallback>
  );
}

function Fields(
  props: { schema: RJSFSchema; initial: object } & Pick<Props, 'onChange'>,
): ReactNode {
  const schema = useMemo(() => formSchema(props.schema), [props.schema]);
  return (
    <Form
      {...SETTINGS}
      schema={schema}
      initialFormData={props.initial}
      onChange={({ formData }) => props.onChange(JSON.stringify(formData ?? {}, null, 2))}
    />
  );
}

function objectIn(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text.trim() || '{}');
    return typeof value === 'object' && value && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function UseJson({ because }: { because: string }): ReactNode {
  return <p className="notice warn">{because}, so there is no form. Edit the input as JSON.</p>;
}

/** A schema may come from any MCP server, and one that the form fails on must not take the page down. */
class Fallback extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    return <UseJson because="This input cannot be laid out as fields" />;
  }
}
