import 'reflect-metadata';
import { Exclude, Expose, Type } from 'class-transformer';
import {
  Column,
  DataSource,
  Entity,
  EntitySchema,
  ManyToOne,
  OneToMany,
  PrimaryGeneratedColumn,
} from 'typeorm';
import type { Relation } from 'typeorm';

@Entity()
export class Author {
  @PrimaryGeneratedColumn() id!: number;
  @Column() name!: string;
  @Exclude() @Column() password!: string;
  @OneToMany(() => Book, (book) => book.author) books!: Relation<Book>[];
  @OneToMany(() => Note, (note) => note.author) notes!: Promise<Note[]>;
}

@Entity()
export class Book {
  @PrimaryGeneratedColumn() id!: number;
  @Column() title!: string;
  @ManyToOne(() => Author, (author) => author.books) author!: Relation<Author>;
}

@Entity()
export class Note {
  @PrimaryGeneratedColumn() id!: number;
  @Column() text!: string;
  @Exclude() @ManyToOne(() => Author, (author) => author.notes) author!: Promise<Author>;
  // Lazy by its option alone, as it must be where no types are reflected.
  @Expose({ name: 'about' }) @Type(() => Book) @ManyToOne(() => Book, { lazy: true }) book: any;
}

const Volume = new EntitySchema<{ id: number; title: string }>({
  name: 'Volume',
  columns: { id: { type: Number, primary: true }, title: { type: String } },
});

/** An entity with no class: TypeORM gives plain objects, with the lazy accessor on each one. */
export const Shelf = new EntitySchema<{ id: number; book: any }>({
  name: 'Shelf',
  columns: { id: { type: Number, primary: true } },
  relations: { book: { type: 'many-to-one', target: 'Volume', lazy: true } },
});

/** An in-memory SQLite database with one row of each entity, and a list of the queries since. */
export async function openLibrary() {
  const queries: string[] = [];
  const ignore = () => undefined;
  const db = await new DataSource({
    type: 'sqljs',
    entities: [Author, Book, Note, Shelf, Volume],
    synchronize: true,
    logger: {
      logQuery: (query) => queries.push(query),
      logQueryError: ignore,
      logQuerySlow: ignore,
      logSchemaBuild: ignore,
      logMigration: ignore,
      log: ignore,
    },
  }).initialize();
  await db.query(`INSERT INTO author (id, name, password) VALUES (1, 'Ada', 'secret')`);
  await db.query(`INSERT INTO book (id, title, authorId) VALUES (1, 'Engines', 1)`);
  await db.query(`INSERT INTO note (id, text, authorId, bookId) VALUES (1, 'Reread', 1, 1)`);
  await db.query(`INSERT INTO volume (id, title) VALUES (1, 'Engines')`);
  await db.query(`INSERT INTO shelf (id, bookId) VALUES (1, 1)`);
  return { db, queries };
}
