import { useMemo, useState } from 'react';
import type { KeyboardEvent, ReactNode } from 'react';
import type { Overview, ToolView } from '../../protocol';
import { useAnswer } from '../api';
import type { ContextChoice } from '../calls/context-field';
import { Badge, count, Empty, LinkList } from '../parts';
import { linkTo } from '../route';
import { search } from './search';
import { Summary } from './summary';
import { Tool } from './tool';

interface Props {
  overview: Overview;
  /** It stays on the page while it is hidden, so that a search is kept. */
  isShown: boolean;
  name: string | undefined;
  context: ContextChoice;
}

/** The list of tools, beside the one that is open. */
export function Tools({ overview, isShown, name, context }: Props): ReactNode {
  const { tools, findings } = overview;
  const [query, setQuery] = useState('');
  const found = useMemo(() => search(tools, query), [tools, query]);
  const { value: disabled = [], error } = useAnswer('disabled', { context: context.text });
  const open = tools.find((tool) => tool.name === name);

  function leaveSearch(event: KeyboardEvent<HTMLElement>): void {
    if ((event.key !== 'Enter' && event.key !== 'ArrowDown') || event.nativeEvent.isComposing)
      return;
    event.preventDefault();
    const first = event.currentTarget.closest('aside')?.querySelector<HTMLElement>('.links a');
    first?.focus();
    if (event.key === 'Enter') first?.click();
  }

  return (
    <div className={`split ${name === undefined ? '' : 'is-open'}`} hidden={!isShown}>
      <aside aria-label="Tools">
        <div className="list-head">
          <div className="search">
            <input
              id="search"
              type="search"
              aria-label="Search tools"
              placeholder="Search tools"
              autoComplete="off"
              spellCheck={false}
              value={query}
              onChange={(event) => setQuery(event.target.value)}
              onKeyDown={leaveSearch}
            />
            {!query && <kbd aria-hidden>/</kbd>}
          </div>
          <p role="status">
            {found.length < tools.length && `${found.length} of `}
            {count(tools.length, 'tool')}
          </p>
        </div>
        <LinkList
          label="Tools"
          items={found.map((tool) => ({
            href: linkTo('tools', tool.name),
            isCurrent: tool === open,
            content: <Row tool={tool} isOff={disabled.includes(tool.name)} />,
          }))}
        />
        {found.length === 0 && <p className="list-note">No tool matches.</p>}
      </aside>
      <main key={name}>
        {name !== undefined && (
          <a className="back" href={linkTo('tools')}>
            ← All tools
          </a>
        )}
        {name === undefined && <Summary overview={overview} />}
        {name !== undefined && !open && <Empty title="There is no such tool">{name}</Empty>}
        {open && (
          <Tool
            tool={open}
            findings={findings.filter(({ tool }) => tool === name)}
            isOff={disabled.includes(open.name)}
            context={{ ...context, error }}
          />
        )}
      </main>
    </div>
  );
}

function Row({ tool, isOff }: { tool: ToolView; isOff: boolean }): ReactNode {
  return (
    <>
      <span className="row">
        <code className="title">{tool.name}</code>
        {isOff && <Badge>off</Badge>}
        {tool.needsApproval && <Badge tone="info">approval</Badge>}
        {!tool.needsApproval && !tool.readOnly && <Badge tone="warn">writes</Badge>}
      </span>
      <span className="detail">{tool.definition.description?.slice(0, 200)}</span>
    </>
  );
}
