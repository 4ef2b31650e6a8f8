import { Field, HideField, InputType, Int } from '@nestjs/graphql';

@InputType()
export class Review {
  /** What the guest wrote */
  text!: string;
  tags?: string[];
  @Field(() => Int) stars?: number;
  @HideField() ownerId?: string;
}
