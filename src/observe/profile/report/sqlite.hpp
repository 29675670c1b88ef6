#pragma once

#include <sqlite3.h>

#include <memory>

#include "tilework/base/error.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {

/// A database that is built in memory.
class Database {
public:
    explicit Database(const char* schema) {
        sqlite3* opened = nullptr;
        const int result = sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
        handle_.reset(opened);
        require(result, SQLITE_OK);
        execute("PRAGMA journal_mode = OFF; BEGIN");
        execute(schema);
    }

    /// Values are always bound, so they stay values.
    template <class... Values>
    void insert(std::string_view table, const Values&... values) {
        Statement& statement = insertions_[table];
        if (!statement) {
            std::string marks = "?";
            for (size_t i = 1; i < sizeof...(values); ++i) {
                marks += ",?";
            }
            sqlite3_stmt* prepared = nullptr;
            require(sqlite3_prepare_v2(handle_.get(), fmt::format("INSERT INTO {} VALUES ({})", table, marks).c_str(),
                                       -1, &prepared, nullptr),
                    SQLITE_OK);
            statement.reset(prepared);
        }
        int column = 0;
        (require(bind(statement.get(), ++column, values), SQLITE_OK), ...);
        require(sqlite3_step(statement.get()), SQLITE_DONE);
        sqlite3_reset(statement.get());
    }

    /// Ends the writing, and gives the file's bytes.
    std::string finish() {
        execute("COMMIT");
        sqlite3_int64 size = 0;
        const std::unique_ptr<unsigned char, Freeing<sqlite3_free>> bytes(
            sqlite3_serialize(handle_.get(), "main", &size, 0));
        TT_FATAL(bytes != nullptr, "SQLite is out of memory");
        return {reinterpret_cast<const char*>(bytes.get()), static_cast<size_t>(size)};
    }

private:
    template <auto Free>
    struct Freeing {
        void operator()(auto* object) const { Free(object); }
    };
    using Statement = std::unique_ptr<sqlite3_stmt, Freeing<sqlite3_finalize>>;

    template <class Value>
    static int bind(sqlite3_stmt* statement, int column, const Value& value) {
        if constexpr (std::is_floating_point_v<Value>) {
            return sqlite3_bind_double(statement, column, value);
        } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
            return sqlite3_bind_int64(statement, column, static_cast<sqlite3_int64>(value));
        } else {
            const std::string text = as_utf8(value);
            // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
            return sqlite3_bind_text64(statement, column, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
        }
    }

    void execute(const char* statements) {
        require(sqlite3_exec(handle_.get(), statements, nullptr, nullptr, nullptr), SQLITE_OK);
    }
    void require(int result, int wanted) const {
        TT_FATAL(result == wanted, "SQLite: {}", sqlite3_errmsg(handle_.get()));
    }

    std::unique_ptr<sqlite3, Freeing<sqlite3_close>> handle_;
    std::map<std::string_view, Statement> insertions_;
};

}  // namespace tilework::profile
