// The only code that knows the formats of earlier releases. Each function gives today's format.
export { upgradeClaim } from './ledger-rows';
export { upgradeRecords } from './records';
export { upgradeCall, upgradeState } from './states';
