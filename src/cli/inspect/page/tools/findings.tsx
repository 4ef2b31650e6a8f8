import type { ReactNode } from 'react';
import type { Finding } from '../../protocol';
import { Badge, Empty } from '../parts';
import { linkTo } from '../route';

const TONES = { error: 'bad', warning: 'warn', skipped: 'plain', hint: 'info' } as const;
const LEVELS = Object.keys(TONES);

/** Findings, the gravest first. `withLinks` leads from each to its tool. */
export function Findings(props: { findings: Finding[]; withLinks?: boolean }): ReactNode {
  // What concerns the whole list comes before what concerns one tool.
  const rankOf = ({ level, tool }: Finding): number => 2 * LEVELS.indexOf(level) + (tool ? 1 : 0);
  const sorted = props.findings.toSorted((a, b) => rankOf(a) - rankOf(b));
  return (
    <ul className="findings">
      {sorted.map(({ level, message, tool }, at) => (
        <li key={at}>
          <Badge tone={TONES[level]}>{level}</Badge>
          <div>
            {props.withLinks && tool && (
              <a href={linkTo('tools', tool)}>
                <code>{tool}</code>
              </a>
            )}
            <p>{message}</p>
          </div>
        </li>
      ))}
    </ul>
  );
}

/** All that `toolhost check` reports. */
export function AllFindings({ findings }: { findings: Finding[] }): ReactNode {
  return (
    <main>
      {findings.length === 0 ? (
        <Empty title="No findings">toolhost check has nothing to report.</Empty>
      ) : (
        <div className="sheet">
          <h2>Findings</h2>
          <p className="muted">
            What <code>toolhost check</code> reports, for every tool, enabled or not.
          </p>
          <Findings findings={findings} withLinks />
        </div>
      )}
    </main>
  );
}
