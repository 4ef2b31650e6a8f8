import {
  Body,
  Controller,
  Get,
  NotFoundException,
  Param,
  ParseIntPipe,
  Patch,
} from '@nestjs/common';
import { ApiOperation, ApiParam, ApiProperty } from '@nestjs/swagger';
import { IsInt, Min } from 'class-validator';
import { Roles } from './auth';

interface Order {
  id: number;
  product: string;
  quantity: number;
}

class UpdateOrderDto {
  @ApiProperty({ description: 'The new number of units' }) @IsInt() @Min(1) quantity!: number;
}

/** Routes that are documented with Swagger. */
@Controller('orders')
export class OrdersController {
  private readonly orders: Order[] = [{ id: 7, product: 'lamp', quantity: 1 }];

  @ApiOperation({ summary: 'Finds an order.' })
  @ApiParam({ name: 'id', description: 'The number on the receipt' })
  @Get(':id')
  find(@Param('id', ParseIntPipe) id: number): Order {
    const order = this.orders.find((one) => one.id === id);
    if (!order) throw new NotFoundException(`There is no order ${id}.`);
    return order;
  }

  @ApiOperation({ summary: 'Changes the quantity of an order.' })
  @ApiParam({ name: 'id', description: 'The number on the receipt' })
  @Roles('clerk')
  @Patch(':id')
  update(@Param('id', ParseIntPipe) id: number, @Body() dto: UpdateOrderDto): Order {
    return Object.assign(this.find(id), dto);
  }
}
