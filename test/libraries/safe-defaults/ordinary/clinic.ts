// A clinic. Its base entity hides the timestamps, and much else is only for its staff.
import { ApiProperty } from '@nestjs/swagger';
import { Exclude, Expose, Type } from 'class-transformer';
import { IsDateString, IsEmail, IsPhoneNumber, IsString, MaxLength } from 'class-validator';
import { Column, CreateDateColumn, Entity, ManyToOne } from 'typeorm';
import { PrimaryGeneratedColumn, UpdateDateColumn, VersionColumn } from 'typeorm';
import type { Relation } from 'typeorm';

abstract class ClinicEntity {
  @PrimaryGeneratedColumn('uuid') @ApiProperty() id!: string;
  @CreateDateColumn() @Exclude() createdAt!: Date;
  @UpdateDateColumn() @Exclude() updatedAt!: Date;
  @VersionColumn() @Exclude() version!: number;
}

@Entity()
export class Patient extends ClinicEntity {
  @Column() @IsString() @ApiProperty() name!: string;
  @Column() @IsEmail() @ApiProperty() email!: string;
  @Column() @IsPhoneNumber() @Expose({ groups: ['staff'] }) phone!: string;
  @Column('date') @IsDateString() @Expose({ groups: ['staff'] }) dateOfBirth!: string;
  @Column() @Exclude() ssn!: string;
  @Column() @Exclude() insuranceNumber!: string;
}

@Entity()
export class Doctor extends ClinicEntity {
  @Column() @ApiProperty() name!: string;
  @Column() @ApiProperty() specialty!: string;
  @Column() @Exclude() licenseNumber!: string;
  @Column() @Expose({ groups: ['hr'] }) salary!: number;
}

@Entity()
export class Appointment extends ClinicEntity {
  @Column() @Type(() => Date) @ApiProperty() startsAt!: Date;
  @Column() @Type(() => Date) @ApiProperty() endsAt!: Date;
  @Column() @ApiProperty({ enum: ['booked', 'done'] }) status!: string;
  @Column() @MaxLength(200) reason!: string;
  @Column('text') @Expose({ groups: ['doctor'] }) notes!: string;
  @Column() patientId!: string;
  @Column() doctorId!: string;
  @ManyToOne(() => Patient) @Type(() => Patient) patient!: Relation<Patient>;
  @ManyToOne(() => Doctor) @Type(() => Doctor) doctor!: Relation<Doctor>;
}

@Entity()
export class Prescription extends ClinicEntity {
  @Column() @IsString() drug!: string;
  @Column() @IsString() dose!: string;
  @Column() patientId!: string;
  @Column() @Exclude() diagnosis!: string;
}

@Exclude()
export class InvoiceResponseDto {
  @Expose() @ApiProperty() id!: string;
  @Expose() @ApiProperty() amount!: number;
  @Expose() @ApiProperty() dueDate!: string;
  @ApiProperty() billingCode!: string;
}

export class SlotResponseDto {
  @ApiProperty() start!: string;
  @ApiProperty() end!: string;
  @Exclude() doctorId!: string;
}
