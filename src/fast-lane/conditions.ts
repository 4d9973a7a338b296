import {
  type ConstValueNode,
  type DirectiveNode,
  type DocumentNode,
  Kind,
  type OperationDefinitionNode,
  type SelectionNode,
  visit,
} from 'graphql';
import type { Variables } from '../graphql/operation.ts';

const conditionOf = (directive: DirectiveNode) => directive.arguments?.[0]?.value;

/**
 * An operation's `@skip` and `@include`, settled before compiling. Which selections merge, and in what
 * order, is then fixed for each plan.
 */
export class Conditions {
  readonly #document: DocumentNode;
  /** The variables that decide, with their defaults. */
  readonly #switches = new Map<string, ConstValueNode | undefined>();

  constructor(document: DocumentNode, { variableDefinitions = [] }: OperationDefinitionNode) {
    this.#document = document;
    visit(document, {
      Directive: (directive) => {
        const condition = conditionOf(directive);
        if (condition?.kind !== Kind.VARIABLE) return;
        const definition = variableDefinitions.find(
          ({ variable }) => variable.name.value === condition.name.value,
        );
        if (definition) this.#switches.set(condition.name.value, definition.defaultValue);
      },
    });
  }

  /** A digit for each deciding variable. Undefined if one is not a Boolean, which is an error. */
  settingOf(variables: Variables): string | undefined {
    let setting = '';
    for (const [name, fallback] of this.#switches) {
      const given = variables?.[name];
      const value = given === undefined && fallback?.kind === Kind.BOOLEAN ? fallback.value : given;
      if (typeof value !== 'boolean') return undefined;
      setting += Number(value);
    }
    return setting;
  }

  /** The document without what this setting leaves out, and without the directives. */
  settle(setting: string): DocumentNode {
    const names = [...this.#switches.keys()];
    const holds = (directive: DirectiveNode) => {
      const condition = conditionOf(directive);
      if (condition?.kind === Kind.VARIABLE) return setting[names.indexOf(condition.name.value)] === '1';
      return condition?.kind === Kind.BOOLEAN && condition.value;
    };
    const isIncluded = ({ directives = [] }: SelectionNode) =>
      directives.every((directive) => holds(directive) === (directive.name.value === 'include'));
    return visit(this.#document, {
      SelectionSet: (set) => ({ ...set, selections: set.selections.filter(isIncluded) }),
      Directive: () => null,
    });
  }
}
