//! Making the schema, and bringing it up to date.

use anyhow::{Result, bail, ensure};

use super::{Database, Parameters};
use crate::model::warning::Warning;

/// Each takes the schema from the version before it. One that has been released never changes.
const MIGRATIONS: [&str; 1] = [include_str!("schema/1.sql")];

/// What two machines that meet an empty database both wait for.
const LOCK: i64 = 0x6167_656e_7473;

impl Database {
    /// For one who only reads.
    pub fn check_schema(&self) -> Result<()> {
        match self.version()? {
            0 => bail!("nobody has sent it sessions yet; run `agents sync {}`", self.name),
            version if version < MIGRATIONS.len() => self.migrate(),
            _ => Ok(()),
        }
    }

    pub fn migrate(&self) -> Result<()> {
        if self.version()? == MIGRATIONS.len() {
            return Ok(());
        }
        let none = &Parameters::default();
        let fit = "SELECT current_setting('server_version_num')::int >= 140000 AND getdatabaseencoding() IN ('UTF8', 'SQL_ASCII')";
        ensure!(
            self.column::<bool>(fit, none)? == [true],
            "it must be PostgreSQL 14 or later, and its database must be in UTF8"
        );
        self.transaction(|| {
            self.script(&format!("SELECT pg_advisory_xact_lock({LOCK})"))?;
            MIGRATIONS[self.version()?..].iter().try_for_each(|migration| self.script(migration))?;
            self.script(&format!("UPDATE agents.version SET version = {}", MIGRATIONS.len()))
        })?;
        if self.column::<bool>("SELECT to_regclass('agents.passages_by_text') IS NULL", none)? == [true] {
            let message = "`search` reads all text there, since the extension pg_trgm cannot be created";
            self.warnings.borrow_mut().push(Warning::of_remote(&self.name, message));
        }
        Ok(())
    }

    /// Zero for an empty database. Fails for a later one than this release knows.
    fn version(&self) -> Result<usize> {
        let none = &Parameters::default();
        // Unlike `to_regclass`, this sees a table that was made while the lock was waited for.
        if self
            .column::<u8>("SELECT 1 FROM pg_tables WHERE schemaname = 'agents' AND tablename = 'version'", none)?
            .is_empty()
        {
            return Ok(0);
        }
        let version = self.column("SELECT version FROM agents.version", none)?.pop().unwrap_or(0);
        let known = MIGRATIONS.len();
        ensure!(
            version <= known,
            "its schema is of version {version}, and this `agents` knows versions up to {known}; upgrade `agents`"
        );
        Ok(version)
    }
}
