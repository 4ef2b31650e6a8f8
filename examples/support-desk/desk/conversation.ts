import type { PendingCall } from 'toolhost';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A customer's chat with the desk. It stays on the server. */
@Entity()
export class Conversation {
  @PrimaryGeneratedColumn() id!: number;
  @Column('integer') customerId!: number;
  /** The `RunState` as JSON, or null before the first message. */
  @Column('text', { nullable: true }) state!: string | null;
  @Column('integer', { default: 0 }) revision!: number;
  /** The calls that wait for a manager. Stored with the state, so that the two cannot disagree. */
  @Column('simple-json', { default: '[]' }) pending!: PendingCall[];
}
