import { createKeyv } from '@keyv/redis';
import { database } from '../process.js';
import { keyvStore } from '../stores.js';
import { serveYoga } from '../yoga.js';

serveYoga(keyvStore(database, createKeyv(process.env.REDIS_URL)));
