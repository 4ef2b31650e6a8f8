import { Injectable, Module } from '@nestjs/common';
import { Tool } from 'toolhost';

/** Stands in for a class from another package, which Nest does not provide. */
export class Carrier {
  constructor(private readonly days: number) {}

  @Tool('Says how long a delivery takes.')
  deliveryTime(): string {
    return `${this.days} days`;
  }
}

/** Stands in for the app's configuration. */
@Injectable()
export class ShippingConfig {
  readonly days = 3;
}

/** Exports the configuration to `forRootAsync`. */
@Module({ providers: [ShippingConfig], exports: [ShippingConfig] })
export class ShippingModule {}
