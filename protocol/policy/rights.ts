import type { RoleConfig } from '../config/schema.ts';
import type { Role } from '../turn.ts';

/** What one turn may do. Each adapter puts it in its CLI's terms. */
export type Rights =
  /** Writes nothing, and reaches the network only through the CLI's web tools. */
  | { kind: 'read-only'; webTools: boolean }
  /** Runs commands in the CLI's sandbox, and writes only to the project. The web tools come with the network. */
  | { kind: 'sandboxed'; network: boolean }
  /** Runs commands, with the network, but cannot write to the turn's protected folders. */
  | { kind: 'confined' }
  /** Does all that the user can. */
  | { kind: 'unrestricted' };

const ROLES: Record<Role, { rights(config: RoleConfig): Rights; mayBeExternal: boolean }> = {
  architect: { rights: () => ({ kind: 'read-only', webTools: false }), mayBeExternal: true },
  researcher: { rights: () => ({ kind: 'read-only', webTools: true }), mayBeExternal: false },
  // The least that it gets. Whether it can be confined, and so have a shell, takes a look at the machine.
  reviewer: { rights: () => ({ kind: 'read-only', webTools: false }), mayBeExternal: false },
  executor: {
    rights: ({ sandbox, network }) => (sandbox ? { kind: 'sandboxed', network } : { kind: 'unrestricted' }),
    mayBeExternal: true,
  },
};

export const rightsOf = (role: Role, config: RoleConfig): Rights => ROLES[role].rights(config);

/** Whether a person can play the role by writing its messages in the notebook. */
export const mayBeExternal = (role: Role): boolean => ROLES[role].mayBeExternal;
