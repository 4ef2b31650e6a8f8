import { Controller, Get, Post, UploadedFile, UseInterceptors } from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { Exclude } from 'class-transformer';
import { Roles } from './auth';

class Product {
  name = 'lamp';
  inStock = 12;
  @Exclude() costCents = 900;
}

/** Routes that nobody has documented. One of them takes a file, so it cannot be a tool. */
@Controller('products')
export class ProductsController {
  @Get()
  list(): Product[] {
    return [new Product()];
  }

  @Roles('clerk')
  @Post('photo')
  @UseInterceptors(FileInterceptor('photo'))
  addPhoto(@UploadedFile() photo: { size: number }): { bytes: number } {
    return { bytes: photo.size };
  }
}
