import type { Approval, Ledger, LedgerClaim, LedgerResult } from 'toolhost';
import { Column, Entity, IsNull, LessThanOrEqual, PrimaryColumn, type Repository } from 'typeorm';

/** The first decision about a call, and what came of it. */
@Entity()
export class LedgerEntry {
  @PrimaryColumn('text') key!: string;
  @Column('text') decision!: string;
  @Column('integer') leaseEndsAt!: number;
  @Column('text', { nullable: true }) result!: string | null;
}

/** A ledger in the app's own database, so that decisions outlive the process. */
export class DatabaseLedger implements Ledger {
  constructor(private readonly entries: Repository<LedgerEntry>) {}

  async claim(key: string, decision: Approval, leaseMs: number): Promise<LedgerClaim> {
    const now = Date.now();
    // A row comes back only to the caller that inserted it.
    const inserted = await this.entries.query<unknown[]>(
      `INSERT INTO ledger_entry (key, decision, leaseEndsAt) VALUES (?, ?, ?)
       ON CONFLICT DO NOTHING RETURNING key`,
      [key, JSON.stringify(decision), now + leaseMs],
    );
    if (inserted.length > 0) return { status: 'claimed' };

    const lapsed = { key, result: IsNull(), leaseEndsAt: LessThanOrEqual(now) };
    const { affected } = await this.entries.update(lapsed, { leaseEndsAt: now + leaseMs });
    const first = await this.entries.findOneByOrFail({ key });
    if (first.result)
      return { status: 'finished', result: JSON.parse(first.result) as LedgerResult };
    if (affected) return { status: 'lapsed', decision: JSON.parse(first.decision) as Approval };
    return { status: 'running' };
  }

  async finish(key: string, result: LedgerResult): Promise<void> {
    await this.entries.update({ key, result: IsNull() }, { result: JSON.stringify(result) });
  }
}
