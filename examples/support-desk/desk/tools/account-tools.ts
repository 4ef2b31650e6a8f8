import { Ctx, Tool } from 'toolhost';
import type { AccountService } from '../../shop/account-service';
import { UpdateAccountDto } from '../../shop/dtos';
import type { Customer } from '../../shop/entities/customer';
import type { DeskContext } from '../session';

/** What Claude may do with the signed-in customer's account. */
export class AccountTools {
  constructor(private readonly accounts: AccountService) {}

  @Tool({ description: "Gets the customer's account.", readOnly: true })
  getAccount(@Ctx() { context }: DeskContext): Promise<Customer> {
    return this.accounts.get(context.customerId);
  }

  @Tool({ description: "Changes the customer's name or newsletter.", input: UpdateAccountDto })
  updateAccount(dto: UpdateAccountDto, { context }: DeskContext): Promise<Customer> {
    return this.accounts.update(context.customerId, dto);
  }
}
