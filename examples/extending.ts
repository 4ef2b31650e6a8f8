// A subclass keeps its parent's tools, and may change, hide or add to them.
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation } from './shared/print';

class Notes {
  protected notes: string[] = [];

  @Tool('Saves a note.')
  addNote(@Param('text') text: string): string {
    return `Saved as note ${this.notes.push(text)}.`;
  }

  @Tool('Deletes every note.')
  clearNotes(): void {
    this.notes = [];
  }
}

class TeamNotes extends Notes {
  // No @Tool: the parent's declaration, with this body.
  override addNote(text: string): string {
    return super.addNote(`[team] ${text}`);
  }

  @Tool({ isEnabled: () => false })
  override clearNotes(): void {}

  @Tool('Finds the notes that hold a word.')
  findNotes(@Param('word') word: string): string[] {
    return this.notes.filter((note) => note.includes(word));
  }
}

async function main(): Promise<void> {
  const client = connect([
    reply(toolUse('add_note', { text: 'The release is on Friday' })),
    reply(toolUse('find_notes', { word: 'Friday' })),
    (request) => reply(`Saved. Your notes about Friday: ${lastResults(request).join()}`),
  ]);
  for (const source of [Notes, TeamNotes]) {
    const names = new ToolHost([source]).tools().map(({ name }) => name);
    console.log(`${source.name}: ${names.join(', ')}`);
  }
  console.log();
  const messages = [userMessage('Note that the release is on Friday, then show all about Friday.')];
  const result = await new ToolHost([TeamNotes]).run(client, { ...settings, messages });
  printConversation(result.messages);
}

void main();
