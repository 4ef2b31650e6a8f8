// The inspector's own look for the form library, whose markup is otherwise made for Bootstrap.
import { getDefaultRegistry } from '@rjsf/core';
import type { FormProps } from '@rjsf/core';
import { descriptionId } from '@rjsf/utils';
import type { FieldProps, FieldTemplateProps, IconButtonProps, WidgetProps } from '@rjsf/utils';
import type { BaseInputTemplateProps, OptionalDataControlsTemplateProps } from '@rjsf/utils';
import { useState } from 'react';
import type { ReactNode } from 'react';

const { templates: standard, ...registry } = getDefaultRegistry();
const StandardSelect = registry.widgets.SelectWidget!;
const ObjectField = registry.fields.ObjectField!;

function Field(props: FieldTemplateProps): ReactNode {
  const { id, label, schema, required, rawDescription, children } = props;
  const isNull = schema.nullable === true && props.formData === null;
  const isGroup =
    !isNull && [schema.type].flat().some((one) => one === 'object' || one === 'array');
  const union = schema.oneOf ? '__oneof_select' : schema.anyOf && '__anyof_select';
  const types = [schema.type ?? schema.jsonType ?? []].flat().join(' | ');
  const nullButton = schema.nullable === true && (
    <button
      type="button"
      className="link null"
      onClick={() => props.onChange(isNull ? undefined : null, props.fieldPathId.path)}
    >
      {isNull ? `Clear ${label}` : `Set ${label} to null`}
    </button>
  );
  return (
    <div className={isGroup ? 'group' : 'field'}>
      {!isGroup && label && (
        <div className="row">
          <label htmlFor={id + (union ?? '')}>{label}</label>
          <span className="hint">
            {[types, schema.format, required && 'required'].filter(Boolean).join(' · ')}
          </span>
        </div>
      )}
      {isNull ? <input id={id} className="json" value="null" readOnly /> : children}
      {!isGroup && rawDescription && (
        <p id={descriptionId(id)} className="hint">
          {rawDescription}
        </p>
      )}
      {nullButton}
    </div>
  );
}

function Input(props: BaseInputTemplateProps): ReactNode {
  const placeholder = placeholderFor(props.schema.default);
  return <standard.BaseInputTemplate {...props} placeholder={placeholder} autoComplete="off" />;
}

/** Given a default, the library offers no empty choice, and so shows a value that is not sent. */
function Select(props: WidgetProps): ReactNode {
  if (/__(one|any)of_select$/.test(props.id)) return <StandardSelect {...props} />;
  const { default: given, ...schema } = props.schema;
  return <StandardSelect {...props} schema={schema} placeholder={placeholderFor(given)} />;
}

function placeholderFor(given: unknown): string {
  return given === undefined ? '' : `Default: ${JSON.stringify(given)}`;
}

/** A checkbox could not leave the value out. */
function BooleanSelect(props: WidgetProps): ReactNode {
  const enumOptions = [true, false].map((value) => ({ value, label: String(value) }));
  return <Select {...props} options={{ ...props.options, enumOptions }} />;
}

/** A value of any type. What is not JSON is sent as text. */
function JsonField({ formData, fieldPathId, onChange }: FieldProps): ReactNode {
  const [text, setText] = useState(JSON.stringify(formData) ?? '');
  const valueOf = (typed: string): unknown => {
    try {
      return JSON.parse(typed);
    } catch {
      return typed || undefined;
    }
  };
  return (
    <input
      id={fieldPathId.$id}
      className="json"
      placeholder="JSON or text"
      autoComplete="off"
      value={text}
      onChange={({ target: { value } }) => {
        setText(value);
        onChange(valueOf(value), fieldPathId.path);
      }}
    />
  );
}

function OptionalControls(props: OptionalDataControlsTemplateProps): ReactNode {
  const onClick = props.onAddClick ?? props.onRemoveClick;
  return (
    <button type="button" id={props.id} className="link" onClick={onClick}>
      {props.onAddClick ? 'Fill in' : 'Leave out'}
    </button>
  );
}

function button(text: string): (props: IconButtonProps) => ReactNode {
  return ({ id, onClick, disabled }) => (
    <button type="button" id={id} className="small" disabled={disabled} onClick={onClick}>
      {text}
    </button>
  );
}

/** How fields are laid out. */
export const templates: FormProps['templates'] = {
  FieldTemplate: Field,
  BaseInputTemplate: Input,
  OptionalDataControlsTemplate: OptionalControls,
  TitleFieldTemplate: ({ id, title, required, optionalDataControl }) => (
    <legend id={id}>
      {title} {required && <span className="hint">required</span>}
      {optionalDataControl}
    </legend>
  ),
  CyclicSchemaExpandTemplate: ({ name, fieldPathId, onExpand }) => (
    <button type="button" className="small" onClick={() => onExpand(fieldPathId.$id)}>
      Show {name}
    </button>
  ),
  ArrayFieldItemTemplate: ({ children, buttonsProps }) => (
    <div className="item">
      {children}
      <standard.ArrayFieldItemButtonsTemplate {...buttonsProps} />
    </div>
  ),
  ButtonTemplates: { AddButton: button('Add'), RemoveButton: button('Remove') },
};

/** The controls that differ from the library's. */
export const widgets: FormProps['widgets'] = {
  CheckboxWidget: BooleanSelect,
  SelectWidget: Select,
};

/** The fields that differ from the library's. */
export const fields: FormProps['fields'] = {
  FallbackField: JsonField,
  // If the schema has a `$ref`, the library takes the whole input for an optional object, and hides it.
  ObjectField: (props) => (
    <ObjectField {...props} required={props.required || props.fieldPathId.path.length === 0} />
  ),
};
