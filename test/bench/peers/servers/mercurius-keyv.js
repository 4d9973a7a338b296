import { createKeyv } from '@keyv/redis';
import { mercuriusOver } from '../mercurius.js';
import { address, database } from '../process.js';
import { keyvStore } from '../stores.js';

await mercuriusOver(keyvStore(database, createKeyv(process.env.REDIS_URL))).listen(address);
