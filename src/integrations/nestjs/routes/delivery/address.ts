import { createHash } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { quote } from '../../../../core';

// Apps trust these addresses, and a call is not a request from their own machine.
const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** The client address of a call: the one that the app gave, unless it is a loopback one, or else the principal's own. */
export function clientAddress(given: unknown, principal: string | undefined): string {
  if (given === undefined) return addressOf(principal);
  const family = typeof given === 'string' ? isIP(given) : 0;
  if (family === 0)
    throw new Error(`routes.address must return an IP address or undefined, not ${quote(given)}.`);
  const isLoopback = LOOPBACK.check(given as string, family === 4 ? 'ipv4' : 'ipv6');
  return isLoopback ? addressOf(principal) : (given as string);
}

// 3fff::/20 is reserved for documentation, so it is no one's and it is not private. Rate limiters
// count a whole IPv6 subnet as one client, so principals differ from the first free bit on.
function addressOf(principal = ''): string {
  const digits = `3fff0${createHash('sha256').update(principal).digest('hex')}`.slice(0, 32);
  const groups = digits.match(/.{4}/g)!;
  return groups.map((group) => parseInt(group, 16).toString(16)).join(':');
}
