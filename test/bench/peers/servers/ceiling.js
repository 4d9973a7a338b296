import { createServer } from 'node:http';

const body = Buffer.from(process.env.ANSWER);
const headers = ['content-type', 'application/json; charset=utf-8', 'content-length', String(body.length)];
// As a string, the body leaves in one write with the headers.
const text = body.toString('latin1');

createServer((req, res) => {
  req.on('end', () => res.writeHead(200, headers).end(text, 'latin1')).resume();
}).listen(Number(process.env.PORT), '127.0.0.1');
