import { ApiHideProperty, ApiProperty, ApiPropertyOptional, PartialType } from '@nestjs/swagger';
import { IsArray, IsNotEmpty, IsOptional } from 'class-validator';

export enum Priority {
  Low = 'low',
  High = 'high',
}

export class Cell {
  seats!: number;
}

export class CreateTicket {
  /** What went wrong */
  @IsNotEmpty() title!: string;
  @IsArray() tags!: string[];
  priority!: Priority;
  @IsOptional() levels?: Priority[];
  @IsOptional() note?: string | null;
  @IsOptional() due?: Date;
  grid?: Cell[][];
  place?: { room: string };
  @ApiPropertyOptional({ description: 'From the decorator' })
  /** From the comment */
  isAdmin?: boolean;
  @ApiProperty({
    required: false,
    oneOf: [{ type: 'string' }, { type: 'array', items: { type: 'string' } }],
  })
  @IsOptional()
  cc?: string | string[];
  @ApiHideProperty() ownerId?: string;
}

export class UpdateTicket extends PartialType(CreateTicket) {}

export class TicketView {
  @IsNotEmpty() title!: string;
  secret?: string;
}
