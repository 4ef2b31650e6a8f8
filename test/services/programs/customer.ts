import { Exclude, Expose } from 'class-transformer';

/** An entity that both the client and the worker have loaded. */
export class Customer {
  @Expose() id = 7;
  @Expose() email = 'ada@example.com';
  @Exclude() tenantId = 3;
  @Exclude() ssn = 'SECRET-ssn';
  @Expose({ groups: ['finance'] }) creditLimit = 9000;
  status = 'suspended';

  get isSuspended() {
    return this.status === 'suspended';
  }
}
