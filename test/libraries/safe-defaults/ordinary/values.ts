import { ROWS, SUMMARIES } from './rows';
import { SERVICES } from './services';

/** Values in which nothing is secret. */
export const HARMLESS: Record<string, unknown> = { ...ROWS, ...SUMMARIES, ...SERVICES };

/** A raw row of one entity of each app. They show that the apps' classes are loaded and at work. */
export const COPIES: Record<string, unknown> = {
  "the shop's product": { id: 7, name: 'Sencha', sku: 'TEA-1', price: 9, costPrice: 4 },
  "the clinic's patient": {
    id: 'p1',
    name: 'Patient 1',
    ssn: '000-00-0000',
    createdAt: '2026-03-02',
  },
  "the tracker's account": { id: 2, username: 'dev1', status: 'banned', totpSeed: 'JBSWY3DP' },
};
