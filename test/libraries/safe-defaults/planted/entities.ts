// Each class hides a name of its own, so that no class is covered by another. None of those names is
// a credential's, which would be withheld whatever the class says.
import 'reflect-metadata';
import { ApiProperty } from '@nestjs/swagger';
import { Exclude, Expose } from 'class-transformer';
import { IsEmail, IsString } from 'class-validator';
import { integer, pgTable, serial, text } from 'drizzle-orm/pg-core';
import { Mongoose, Schema } from 'mongoose';
import { DataTypes, Model } from 'sequelize';
import type { Sequelize } from 'sequelize';
import { Column, Entity, ManyToOne, OneToMany, PrimaryGeneratedColumn } from 'typeorm';
import type { Relation } from 'typeorm';

@Entity('owner')
export class Owner {
  @PrimaryGeneratedColumn() id!: number;
  @Column() @IsString() name!: string;
  @Column({ unique: true }) @Exclude() iban!: string;
  @OneToMany(() => Pet, (pet) => pet.owner, { cascade: true }) pets!: Relation<Pet>[];
}

@Entity('pet')
export class Pet {
  @PrimaryGeneratedColumn() id!: number;
  @Column() species!: string;
  @Column({ name: 'chip_number' }) @Exclude({ toPlainOnly: true }) microchip!: string;
  @ManyToOne(() => Owner, (owner) => owner.pets) owner!: Relation<Owner>;
}

/** It has no other decorator, and none is ever built. */
export class Citizen {
  id!: number;
  email!: string;
  @Exclude() ssn!: string;
}

/** Its `salary` is in a group that is not active. */
export class Employee {
  @ApiProperty() name!: string;
  @IsEmail() email!: string;
  @Expose({ groups: ['hr'] }) salary!: string;
}

/** It hides `appraisal` only by not exposing it. */
@Exclude()
export class Painting {
  @Expose() title!: string;
  @Expose() year!: number;
  @IsString() appraisal!: string;
}

abstract class Audited {
  @Exclude() auditTrail!: string;
}

/** What it hides is declared in its base class. */
export class Contract extends Audited {
  @IsString() party!: string;
  @IsString() term!: string;
}

/** The table of `Owner`, and one that has no class. */
export const ownerTable = pgTable('owner', { id: serial(), name: text(), iban: text() });
export const loginTable = pgTable('login', {
  name: text(),
  attempts: integer(),
  passwordHash: text('password_hash'),
});
export const CREATE_LOGIN = 'CREATE TABLE login (name text, attempts integer, password_hash text)';

/** Like Nest's `@Prop` and sequelize-typescript's `@Column`, it makes TypeScript record the property. */
const Field = (): PropertyDecorator => () => undefined;

export class Author {
  @Field() penName!: string;
  @Field() age!: number;
  @Field() @Exclude() legalName!: string;
}

class Locker {
  @Exclude() combination!: string;
}

export const mongoose = new Mongoose({ autoCreate: false, autoIndex: false });

export const AuthorModel = mongoose.model<any>(
  Author.name,
  new Schema(
    { penName: String, age: Number, legalName: { type: String, unique: true, maxLength: 30 } },
    { strict: 'throw' },
  ),
);
export const EssayModel = mongoose.model<any>(
  'Essay',
  new Schema({ title: String, author: { type: Schema.Types.ObjectId, ref: Author.name } }),
);
export const GymModel = mongoose.model<any>(
  'Gym',
  new Schema({ lockers: [new Schema({ label: String, combination: String }).loadClass(Locker)] }),
);

export class Driver extends Model {
  @Field() declare name: string;
  @Field() declare city: string;
  @Field() @Exclude() declare licence: string;
}

export class Trip extends Model {}

/** Binds `Driver` and `Trip` to a database. */
export function defineModels(sequelize: Sequelize) {
  const { STRING } = DataTypes;
  Driver.init({ name: STRING, city: STRING, licence: STRING }, { sequelize });
  Trip.init({ destination: STRING }, { sequelize });
  Trip.belongsTo(Driver, { as: 'driver' });
}
