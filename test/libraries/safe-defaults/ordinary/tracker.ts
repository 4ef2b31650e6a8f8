// A tracker of tickets. Its accounts hide `status`, and its join tables hide their keys.
import { ApiProperty, ApiPropertyOptional } from '@nestjs/swagger';
import { Exclude, Expose, Type } from 'class-transformer';
import { IsEmail, IsHexColor, IsOptional, IsString, IsUrl } from 'class-validator';
import { BaseEntity, Column, CreateDateColumn, Entity, ManyToOne } from 'typeorm';
import { PrimaryColumn, PrimaryGeneratedColumn } from 'typeorm';
import type { Relation } from 'typeorm';

@Entity()
export class Account extends BaseEntity {
  @PrimaryGeneratedColumn() id!: number;
  @Column() @IsString() @ApiProperty() username!: string;
  @Column() @IsEmail() @Expose({ groups: ['self', 'admin'] }) email!: string;
  @Column() @IsUrl() @ApiProperty() avatarUrl!: string;
  @Column() @Exclude() status!: string;
  @Column() @Exclude() passwordHash!: string;
  @Column({ nullable: true }) @Exclude() totpSeed?: string;
  @CreateDateColumn() createdAt!: Date;
}

@Entity()
export class Project extends BaseEntity {
  @PrimaryGeneratedColumn() @Exclude() id!: number;
  @Column() @ApiProperty() key!: string;
  @Column() @ApiProperty() name!: string;
  @Column({ nullable: true }) @IsOptional() @ApiPropertyOptional() description?: string;
  @Column() @Exclude() ownerId!: number;
  @Column() @Exclude() inviteCode!: string;
}

@Entity()
export class Ticket extends BaseEntity {
  @PrimaryGeneratedColumn() id!: number;
  @Column() @IsString() @ApiProperty() title!: string;
  @Column('text') @ApiProperty() body!: string;
  @Column() @ApiProperty() status!: string;
  @Column() @ApiProperty() priority!: number;
  @Column() @Exclude() projectId!: number;
  @Column() @Exclude() searchVector!: string;
  @ManyToOne(() => Account) @Type(() => Account) assignee!: Relation<Account>;
  @CreateDateColumn() createdAt!: Date;
}

@Entity()
export class Label extends BaseEntity {
  @PrimaryGeneratedColumn() id!: number;
  @Column() name!: string;
  @Column() @IsHexColor() color!: string;
}

@Entity()
export class Membership extends BaseEntity {
  @PrimaryColumn() @Exclude() userId!: number;
  @PrimaryColumn() @Exclude() projectId!: number;
  @Column() role!: string;
}

@Entity()
export class Webhook extends BaseEntity {
  @PrimaryGeneratedColumn() id!: number;
  @Column() @IsUrl() url!: string;
  @Column('simple-array') events!: string[];
  @Column() @Exclude() secret!: string;
}

@Exclude()
export class CommentResponseDto {
  @Expose() @ApiProperty() id!: number;
  @Expose() @ApiProperty() body!: string;
  @Expose() @Type(() => Account) author!: Account;
  @Expose({ groups: ['admin'] }) ipAddress!: string;
}

/** It only takes two keys off a row, and so knows nothing else. */
export class AuditEntryDto {
  @Exclude() id!: number;
  @Exclude() createdAt!: Date;
}
