/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import { Expose, Type } from 'class-transformer';
import { collectWarnings, MARKER } from '../../output/policy/warnings';
import {
  answerWith,
  loadMember,
  loadTeam,
  Member,
  memberRow,
  orm,
  Team,
  teamRow,
} from './mikro-orm';
import { jsonOf, Page } from './sending';

const rows = { team: teamRow('Core', 'secret'), member: memberRow('Ada', 'secret') };
const core = { id: 1, title: 'Core' };
const ada = {
  id: 2,
  name: 'Ada',
  phone: '***',
  bank: '***',
  login: { method: 'sso' },
  team: 1,
  coaching: null,
};

collectWarnings();
afterAll(() => orm.close());

test('a loaded Collection hides what its entities hide, wherever it is', async () => {
  const team = await loadTeam(rows.team, rows.member);
  const execute = answerWith();
  expect(await jsonOf(team)).toEqual({ ...core, members: [ada] });
  expect(await jsonOf(new Page([team]))).toEqual({ data: [{ ...core, members: [ada] }] });
  expect(await jsonOf(team.members)).toEqual([ada]);
  expect((await jsonOf({ ...team })).members).toEqual([ada]);
  expect(execute).not.toHaveBeenCalled();
});

test('so does a loaded Ref, also under a serializedName', async () => {
  const member = await loadMember({ ...rows.member, coached_id: 1 }, rows.team);
  expect(await jsonOf(member)).toEqual({ ...ada, team: core, coaching: core });
  expect(await jsonOf(member.team)).toEqual(core);
});

test('a relation that is not loaded stays so', async () => {
  answerWith([rows.team], [rows.member]);
  const team = await orm.em.fork().findOneOrFail(Team, 1);
  const member = await orm.em.fork().findOneOrFail(Member, 2);
  const execute = answerWith();
  expect(await jsonOf(new Page([team, member, member.team]))).toEqual({
    data: [core, ada, { id: 1 }],
  });
  expect(await jsonOf([team, member])).toEqual([core, ada]);
  expect(execute).not.toHaveBeenCalled();
});

test('a spread and a raw row have markers for what the entity hides, also by hidden: true', async () => {
  const member = await loadMember(rows.member, rows.team);
  const hidden = { name: 'Ada', password: MARKER, salt: MARKER, pin: MARKER };
  expect(await jsonOf([{ ...member }, rows.member])).toMatchObject([hidden, hidden]);
  expect(await jsonOf(rows.team)).toEqual({ ...core, invite_code: MARKER });
});

test('returns does not bring back what an entity hides', async () => {
  class MemberView {
    @Expose() name!: string;
    @Expose() password!: string;
  }
  class TeamView {
    @Type(() => MemberView) members!: MemberView[];
  }
  const team = await loadTeam(rows.team, rows.member);
  expect(await jsonOf(team, { returns: TeamView })).toEqual({ members: [{ name: 'Ada' }] });
});

test('the ORM and its parts are notes', async () => {
  const parts = [orm, orm.em, orm.config, orm.em.getDriver(), orm.em.getConnection()];
  expect(await jsonOf([...parts, orm.em.getRepository(Team)])).toEqual(
    Array(6).fill(expect.stringMatching(/^\[left out: \w+ is not plain data]$/)),
  );
});
