import type { Repository } from 'typeorm';
import type { UpdateAccountDto } from './dtos';
import type { Customer } from './entities/customer';

/** Reads and changes customers' accounts. */
export class AccountService {
  constructor(private readonly customers: Repository<Customer>) {}

  get(customerId: number): Promise<Customer> {
    return this.customers.findOneByOrFail({ id: customerId });
  }

  async update(customerId: number, { name, newsletter }: UpdateAccountDto): Promise<Customer> {
    const customer = await this.get(customerId);
    return this.customers.save(this.customers.merge(customer, { name, newsletter }));
  }
}
