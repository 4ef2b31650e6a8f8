import type { ReactNode } from 'react';
import type { Finding, ToolView } from '../../protocol';
import { Call } from '../calls/call';
import type { ContextChoice } from '../calls/context-field';
import { Badge, Code, count, OpenedHeading } from '../parts';
import { Findings } from './findings';

interface Props {
  tool: ToolView;
  findings: Finding[];
  /** Its `isEnabled` refuses the context. */
  isOff: boolean;
  context: ContextChoice;
}

/** One tool: what Claude is told of it, what guards it, and a call. */
export function Tool({ tool, findings, isOff, context }: Props): ReactNode {
  const { definition } = tool;
  return (
    <article className="tool">
      <header>
        <div className="row">
          <OpenedHeading>
            <code>{tool.name}</code>
          </OpenedHeading>
          {tool.readOnly ? <Badge tone="good">read-only</Badge> : <Badge tone="warn">writes</Badge>}
          {tool.needsApproval && <Badge tone="info">approval</Badge>}
          {definition.defer_loading && <Badge>deferred</Badge>}
          {isOff && <Badge>off in this context</Badge>}
        </div>
        <p className="muted">
          {[tool.route, tool.where, `about ${count(tool.tokens, 'token')}`]
            .filter(Boolean)
            .join(' · ')}
        </p>
        <p className="description">{definition.description}</p>
      </header>
      <Call tool={tool} context={context} />
      <div className="about">
        <section aria-label="Guards">
          <h3>Guards and limits</h3>
          <dl className="facts">
            {tool.guards.map(([label, value]) => (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
        </section>
        {findings.length > 0 && (
          <section aria-label="Findings">
            <h3>Findings</h3>
            <Findings findings={findings} />
          </section>
        )}
        <section>
          <h3>The definition that Claude gets</h3>
          <Code label="Definition" text={JSON.stringify(definition, null, 2)} />
        </section>
      </div>
    </article>
  );
}
