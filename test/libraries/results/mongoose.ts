import 'reflect-metadata';
import { Exclude, Transform } from 'class-transformer';
import { Mongoose, Schema, Types } from 'mongoose';
import { CREDENTIAL } from './sending';

/** Like Nest's `@Prop`, it makes TypeScript record the property, and leaves no link to the schema. */
const Prop = (): PropertyDecorator => () => undefined;

class Device {
  @Prop() label!: string;
  @Prop() @Exclude() pushKey!: string;
}

export class Account {
  @Prop() name!: string;
  @Prop() @Exclude() password!: string;
  @Prop() @Transform(() => '***') card!: object;
  @Prop() devices!: Device[];
}

/** The real library, which never connects. */
export const mongoose = new Mongoose({ autoCreate: false, autoIndex: false });
Object.assign(mongoose.connection, { pass: CREDENTIAL });

const device = new Schema(
  { label: String, pushKey: String, serial: { type: String, select: false } },
  { _id: false },
);

export const AccountModel = mongoose.model<any>(
  Account.name,
  new Schema({
    name: String,
    password: String,
    card: Object,
    otp: { type: String, select: false },
    codes: [{ type: String, select: false }],
    auth: { provider: String, token: { type: String, select: false } },
    devices: [device],
    byRoom: { type: Map, of: new Schema({ label: String, pushKey: String }, { _id: false }) },
  }),
);

export const PostModel = mongoose.model<any>(
  'Post',
  new Schema({ title: String, author: { type: Types.ObjectId, ref: Account.name } }),
);

export function newAccount(name: string, secret: string, nestedSecret = secret) {
  const phone = { label: 'phone', pushKey: nestedSecret, serial: nestedSecret };
  return new AccountModel({
    name,
    password: secret,
    card: { number: secret },
    otp: secret,
    codes: [secret],
    auth: { provider: 'sso', token: secret },
    devices: [phone],
    byRoom: { hall: phone },
  });
}
