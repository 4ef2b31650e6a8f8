import 'reflect-metadata';
import {
  Collection,
  Embeddable,
  Embedded,
  Entity,
  ManyToOne,
  OneToMany,
  PrimaryKey,
  Property,
} from '@mikro-orm/core';
import type { Ref } from '@mikro-orm/core';
import { MikroORM } from '@mikro-orm/postgresql';
import { Exclude, Transform } from 'class-transformer';
import { CREDENTIAL } from './sending';

@Embeddable()
export class Login {
  @Property() method!: string;
  @Property() @Exclude() token!: string;
}

@Entity()
export class Team {
  @PrimaryKey() id!: number;
  @Property() title!: string;
  @Property() @Exclude() inviteCode!: string;
  @OneToMany(() => Member, (member) => member.team) members = new Collection<Member>(this);
}

@Entity()
export class Member {
  @PrimaryKey() id!: number;
  @Property() name!: string;
  @Property() @Exclude() password!: string;
  @Property({ hidden: true }) salt!: string;
  @Property({ serializedName: 'pin_code' }) @Exclude() pin!: string;
  @Property() @Transform(() => '***') phone!: string;
  @Property({ serializedName: 'bank' }) @Transform(() => '***') iban!: string;
  @Embedded(() => Login) login!: Login;
  @ManyToOne(() => Team, { ref: true, nullable: true }) team?: Ref<Team>;
  @ManyToOne(() => Team, { ref: true, nullable: true, serializedName: 'coaching' })
  coached?: Ref<Team>;
}

/** The real ORM, which never connects. */
export const orm = MikroORM.initSync({
  entities: [Team, Member, Login],
  dbName: 'app',
  host: '127.0.0.1',
  password: CREDENTIAL,
  connect: false,
  allowGlobalContext: true,
});

/** Spies on each query, and answers it with `rows`. */
export function answerWith(...results: object[][]) {
  const execute = jest.spyOn(orm.em.getConnection(), 'execute').mockReset();
  for (const rows of results) execute.mockResolvedValueOnce(rows);
  return execute;
}

export const teamRow = (title: string, secret: string) => ({ id: 1, title, invite_code: secret });

export const memberRow = (name: string, secret: string) => ({
  id: 2,
  name,
  password: secret,
  salt: secret,
  pin: secret,
  phone: secret,
  iban: secret,
  login_method: 'sso',
  login_token: secret,
  team_id: 1,
  coached_id: null as number | null,
});

const strategy = 'select-in';

/** A team, with its members in a loaded `Collection`. */
export function loadTeam(team: object, member: object) {
  answerWith([team], [member]);
  return orm.em.fork().findOneOrFail(Team, 1, { populate: ['members'], strategy });
}

/** A member, with its teams in loaded `Ref`s. */
export function loadMember(member: object, team: object) {
  answerWith([member], [team], [team]);
  return orm.em.fork().findOneOrFail(Member, 2, { populate: ['team', 'coached'], strategy });
}
