import type * as Common from '@nestjs/common';
import type * as Core from '@nestjs/core';

// Nest 12 is an ES module, and to require one that an import is still loading throws. So neither
// package is required before the app calls us.

/** `@nestjs/common`, loaded on first use. */
export function nestCommon(): typeof Common {
  return require('@nestjs/common') as typeof Common;
}

/** `@nestjs/core`, loaded on first use. */
export function nestCore(): typeof Core {
  return require('@nestjs/core') as typeof Core;
}

/** Nest's record of one provider or controller. */
export type Wrapper = ReturnType<Core.DiscoveryService['getProviders']>[number];
