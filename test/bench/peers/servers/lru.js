import { mercuriusOver } from '../mercurius.js';
import { address, database } from '../process.js';
import { lruStore } from '../stores.js';

await mercuriusOver(lruStore(database)).listen(address);
