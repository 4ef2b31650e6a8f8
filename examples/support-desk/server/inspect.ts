// The module to give to `toolhost inspect`, or to any other command. Stop the desk first.
import path from 'node:path';
import type { INestApplication } from '@nestjs/common';
import { createApp } from './app';
import { standIn } from './chat/stand-in';
import { openDatabase } from './database';

/** The desk's app on its default data folder. */
export default async function deskApp(): Promise<INestApplication> {
  const db = await openDatabase(path.join(__dirname, '../../data'));
  return createApp({ db, client: standIn(), live: false });
}
