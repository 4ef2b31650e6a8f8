import type { ReactNode } from 'react';
import type { Overview } from '../../protocol';
import { Figures } from '../parts';
import { linkTo } from '../route';

const LARGEST = 8;

/** The host as a whole, while no tool is open. */
export function Summary({ overview: { tools, tokens } }: { overview: Overview }): ReactNode {
  const figures = {
    Tools: tools.length,
    'Read-only': tools.filter((tool) => tool.readOnly).length,
    'May need approval': tools.filter((tool) => tool.needsApproval).length,
    'Tokens in all': tokens.all,
    'Tokens not deferred': tokens.undeferred,
  };
  const largest = tools.toSorted((a, b) => b.tokens - a.tokens).slice(0, LARGEST);
  return (
    <div className="sheet">
      <h2>What Claude is offered</h2>
      <p className="muted">
        Open a tool to read its definition and call it. Tokens are estimated at four characters
        each.
      </p>
      <Figures figures={figures} />
      <h3>The largest definitions, in tokens</h3>
      <ul className="sizes">
        {largest.map(({ name, tokens: size }) => (
          <li key={name}>
            <a href={linkTo('tools', name)}>
              <code>{name}</code>
            </a>
            <span className="bar" style={{ width: `${(100 * size) / largest[0]!.tokens}%` }} />
            <span>{size.toLocaleString('en')}</span>
          </li>
        ))}
      </ul>
      <p className="muted keys">
        <kbd>/</kbd> search <kbd>↑</kbd>
        <kbd>↓</kbd> move <kbd>Enter</kbd> open <kbd>Ctrl</kbd>
        <kbd>Enter</kbd> run <a href="licences.txt">Licences</a>
      </p>
    </div>
  );
}
